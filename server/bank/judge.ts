import { accuracyOf, type Accuracy } from '@/server/engine/bank/accuracy'
import { ok, refuse, type Result } from '@/server/engine/control'
import { backendFor } from '@/server/inference/backend-for'
import { readVerdicts, writeVerdict, type StoredVerdict } from '@/server/store/bank/verdicts'
import { loadTrajectory } from '@/server/store/log-contents'
import { getLog, readBranches } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { accountOf, lackOf, type Account } from './account'
import type { JudgeOrder } from './order'
import { judging, type Judgement } from './questions'
import { study, type Reader } from './study'
import { eachLog, readerOf, type Failed, type Work } from './work'

/** True for a rollout whose outcome is a judge's. */
export async function isJudged(store: Store, id: string): Promise<boolean> {
  const { runId } = await getLog(store, id)
  const branch = id === runId ? undefined : (await readBranches(store, runId)).find((each) => each.id === id)
  const edit = branch?.edits.findLast(({ kind }) => kind === 'replay')
  return edit?.kind === 'replay' && edit.ending?.decidedBy === 'judge'
}

export async function saveJudgement(
  store: Store,
  id: string,
  judge: string,
  { verdict, reason }: Judgement,
): Promise<void> {
  await writeVerdict(store, id, { judge, outcome: verdict, reason, comparable: !(await isJudged(store, id)) })
}

/** Asks a judge, and keeps its verdict beside the run, which does not change. */
export async function judgeLog(
  store: Store,
  reader: Reader,
  id: string,
  account: Account,
): Promise<Result<Judgement>> {
  const lack = lackOf(account)
  const studied = lack ? refuse(lack) : await study(reader, [account], judging())
  if (!studied.ok) return studied
  await saveJudgement(store, id, reader.backend.endpoint.model, studied.value.value)
  return ok(studied.value.value)
}

export interface JudgeReport {
  readonly verdicts: readonly StoredVerdict[]
  readonly accuracy: readonly Accuracy[]
  readonly failed: readonly Failed[]
}

export async function judgeRuns(order: JudgeOrder, work: Work): Promise<JudgeReport> {
  const { store } = work
  const backend = await backendFor(store, { url: order.endpoint, model: order.model })
  const stored = async (id: string): Promise<StoredVerdict[]> =>
    (await readVerdicts(store, id)).filter(({ judge }) => judge === backend.endpoint.model)
  const results = await eachLog(work, order.ids, async (log): Promise<StoredVerdict[] | Failed> => {
    if (order.again || (await stored(log.id)).length === 0) {
      const reader = readerOf(work, backend, `${log.id}/judge`, order)
      const judged = await judgeLog(store, reader, log.id, accountOf(await loadTrajectory(store, log.id)))
      if (!judged.ok) return { ...log, error: judged.reason }
    }
    return stored(log.id)
  })
  const verdicts = results.flatMap((result) => ('error' in result ? [] : result))
  return { verdicts, accuracy: accuracyOf(verdicts), failed: results.filter((result) => 'error' in result) }
}
