import { z } from 'zod'
import { typedCount } from '@/server/common/typed-count'
import { analyse, type Settings } from '@/server/engine/analysis'
import { PROFILE_NAMES, PROFILES } from '@/server/engine/cache'
import { findingsOf, InspectedLog, type Finding } from '@/server/engine/findings'
import type { Skeleton } from '@/server/engine/log'
import { readExactCounts } from '@/server/store/exact-counts'
import { loadFindings, loadLog, loadSkeleton } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import { settingsOf } from './cache'

/** What a reader can put in place of a log's own: the Cache menu of its page. */
export const assumptionsSchema = z.object({
  profile: z
    .enum(PROFILE_NAMES)
    .optional()
    .describe("The cache rules, in place of those of the model's provider."),
  budget: typedCount.optional().describe("In tokens, in place of the log's."),
})

export type Assumptions = z.infer<typeof assumptionsSchema>

/** A stored log as its page analyses it. */
export async function loadUnder(
  store: Store,
  id: string,
  { profile, budget }: Assumptions,
): Promise<{ skeleton: Skeleton; settings: Settings }> {
  const skeleton = await loadSkeleton(store, id)
  return {
    skeleton: { ...skeleton, budget: budget ?? skeleton.budget },
    settings: { ...(await settingsOf(store, id, skeleton)), profile: profile && PROFILES[profile] },
  }
}

/** The stored findings hold for the log's own profile and budget, and without exact counts. */
export async function findingsUnder(
  store: Store,
  id: string,
  assumed: Assumptions,
): Promise<readonly Finding[]> {
  const stored = await loadFindings(store, id)
  if (!assumed.profile && !assumed.budget && !(await readExactCounts(store, id))) return stored
  const { skeleton, settings } = await loadUnder(store, id, assumed)
  return findingsOf(new InspectedLog(await loadLog(store, id), skeleton, analyse(skeleton, settings)))
}
