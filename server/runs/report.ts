import { analyse } from '@/server/engine/analyse'
import { recordedSums } from '@/server/engine/counts'
import { assembleReport, reportedFindings, type Report } from '@/server/engine/report'
import { loadSkeleton, readPart } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { settingsOf } from './cache'

/** The figures of a stored run or branch, from its skeleton and with no text read. */
export async function reportOfStored(store: Store, id: string): Promise<Report> {
  const { name, modelCalls, toolCalls, compactions } = await getLog(store, id)
  const { header } = await readPart(store, id, 'head')
  const skeleton = await loadSkeleton(store, id)
  const analysis = analyse(skeleton, await settingsOf(store, id, skeleton))
  const recorded = recordedSums(analysis.calls.filter(({ own }) => own).map(({ event }) => event))
  const findings = reportedFindings(analysis, await readPart(store, id, 'findings'))
  return assembleReport(
    { ...header, name },
    { modelCalls, toolCalls, compactions, recorded },
    analysis,
    findings,
  )
}
