import { whole } from '@/server/common/figures'
import { refreshRuns } from '@/server/runs/refresh/refresh'
import type { RunFilter } from '@/server/runs/shared/run-query'
import type { JobProgress } from '@/server/store/jobs'
import type { Store } from '@/server/store/store'
import { gatherUsage } from '@/server/usage/gather'
import type { UsageFacet } from '@/server/usage/shared/measures'
import { simulateStored } from '@/server/usage/simulate-stored'
import { unsimulatedRuns } from '@/server/usage/store/remedy-work'
import { usageLead, usageNotes, usageTables, type UsageReport } from '@/server/usage/tables'
import { usageGroupsOf } from '@/server/usage/totals'
import type { PlaceOptions } from './options'
import { CLEAR_LINE, oneLine, print, printError, printJson } from './output'
import { withProject } from './project'
import { printTables } from './tables'

export interface UsageCommandOptions extends PlaceOptions, Pick<RunFilter, 'from' | 'to'> {
  readonly by?: UsageFacet | 'day'
  readonly simulate: boolean
  readonly json?: boolean
}

/** Does work on many runs, under a line of progress if a person is watching. */
async function showing(
  verb: string,
  work: (progress: (progress: JobProgress) => void) => Promise<readonly { id: string; error: string }[]>,
): Promise<void> {
  const show = (line: string): unknown => process.stderr.isTTY && process.stderr.write(CLEAR_LINE + line)
  const failed = await work(({ done, total }) => show(`${verb} run ${whole(done + 1)} of ${whole(total)}`))
  show('')
  for (const { id, error } of failed) printError(oneLine(`${verb} run ${id} failed. ${error}`))
}

async function reportOf(
  store: Store,
  { by, simulate, tag, from, to }: UsageCommandOptions,
): Promise<UsageReport> {
  const filter = { tag, from, to }
  let gathered = await gatherUsage(store, filter)
  const { staleRuns, pendingRuns } = gathered.summary
  if (staleRuns > 0)
    await showing('Refreshing', async (progress) => (await refreshRuns(store, { progress })).failed)
  if (simulate) {
    const ids = await unsimulatedRuns(store, filter)
    await showing('Simulating', (progress) => simulateStored(store, ids, { progress }))
  }
  if (staleRuns > 0 || (simulate && pendingRuns > 0)) gathered = await gatherUsage(store, filter)
  return { ...gathered.summary, by: by ?? null, groups: by ? usageGroupsOf(gathered.slices, by) : [] }
}

export async function usage(options: UsageCommandOptions): Promise<void> {
  const report = await withProject(options, (store) => reportOf(store, options))
  if (options.json) return printJson(report)
  if (report.runs + report.staleRuns > 0)
    return printTables(usageTables(report), usageNotes(report), { format: 'table' }, [usageLead(report)])
  const isFiltered = options.tag ?? options.from ?? options.to
  await print(isFiltered ? 'No run matches.' : 'No runs yet. Add some with `pleat import PATH`.')
}
