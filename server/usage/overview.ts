import { setImmediate as breathe } from 'node:timers/promises'
import type { RunFilter } from '@/server/runs/shared/run-query'
import { projectEdition } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { gatherUsage, type UsageSummary } from './gather'
import { overTime, type UsageOverTime } from './over-time'
import type { UsageFacet } from './shared/measures'
import { keyOf, usageGroupsOf, usageTotalsOf, type UsageGroup, type UsageTotals } from './totals'

/** A chart has so many colours. */
const MOST_GROUPS = 5

export interface Overview extends UsageSummary {
  /** The project's, from before the runs were read. */
  readonly edition: number
  readonly by: UsageFacet
  /** The dearest folders, models or agents, and all the others together. */
  readonly groups: readonly UsageGroup[]
  readonly others: (UsageTotals & { readonly groups: number }) | null
  readonly overTime: UsageOverTime | null
  /** The calls that `overTime` leaves out. */
  readonly undated: UsageTotals
}

/** All of the home page but its compactions. Its size does not grow with the runs. */
export async function overviewOf(store: Store, filter: RunFilter, by: UsageFacet): Promise<Overview> {
  const edition = await projectEdition(store)
  const { summary, slices } = await gatherUsage(store, filter)
  await breathe()
  const all = usageGroupsOf(slices, by)
  const groups = all.slice(0, MOST_GROUPS)
  const keys = groups.map(({ key }) => key)
  const rest = slices.filter((slice) => !keys.includes(keyOf(slice, by)))
  return {
    ...summary,
    edition,
    by,
    groups,
    others: rest.length > 0 ? { ...usageTotalsOf(rest), groups: all.length - groups.length } : null,
    overTime: overTime(slices, by, keys),
    undated: usageTotalsOf(slices.filter(({ slice }) => slice[0] === null)),
  }
}
