import { textOf, type Bare, type Item, type Log, type Skeleton, type Slot } from '@/server/engine/log'
import {
  contentIn,
  shownText,
  simulate,
  simulationInputOf,
  wantedSummaries,
  type SimulateOptions,
  type WantedSummary,
} from '@/server/engine/simulation'
import { configure, type Configured, type WrittenSummary } from '@/server/engine/strategies'
import { backendFor } from '@/server/inference/backend-for'
import { writeSummary, type Summariser, type SummaryInput } from '@/server/inference/summariser'
import type { JobProgress } from '@/server/store/jobs'
import { loadLog } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import type { SummariesOrder } from './orders'
import { optionsOf } from './shared/arm'
import { withoutText } from './stored'

/** For `SimulateOptions.summaries`, under the same setting and budget. */
export type Summaries = Record<string, WrittenSummary>

function materialOf(
  { request, slots, texts }: WantedSummary,
  head: ReadonlySet<number>,
  content: (id: number) => Item | undefined,
): SummaryInput {
  const show = (slot: Slot<Bare>): string => {
    const recorded = textOf((content(slot.item.id)?.parts ?? []).filter((part) => part.type !== 'reasoning'))
    return `[${slot.item.role}]\n${shownText(texts, slot, recorded)}`
  }
  const textOfAll = (ids: ReadonlySet<number>): string =>
    slots
      .filter(({ item }) => ids.has(item.id))
      .map(show)
      .join('\n\n')
  return { task: textOfAll(head), range: textOfAll(new Set(request.items)) }
}

/**
 * Has a model write every summary of a simulation. A summary's size moves all that follow it, so they are
 * written in order, as the simulation reaches them.
 */
export async function writeSummaries(
  { trajectory, skeleton }: { readonly trajectory: Log; readonly skeleton: Skeleton },
  configured: Configured,
  options: SimulateOptions,
  summariser: Summariser,
  progress?: (progress: JobProgress) => void,
): Promise<Summaries> {
  const content = contentIn(trajectory)
  const { head } = simulationInputOf(skeleton, options.keepOps, options.partial)
  const summaries: Summaries = {}
  // Placeholders have other sizes, so the count is an estimate.
  const expected = progress ? simulate(skeleton, configured, options).summaries.length : 0
  let done = 0
  for (const wanted of wantedSummaries(skeleton, configured, { ...options, summaries })) {
    progress?.({ done, total: Math.max(expected, done + 1) })
    const { request } = wanted
    summaries[request.key] = await writeSummary(summariser, request, materialOf(wanted, head, content))
    done++
  }
  progress?.({ done, total: done })
  return summaries
}

export async function writeStoredSummaries(
  store: Store,
  { id, setting, endpoint, ...chosen }: SummariesOrder,
  { signal, progress }: { readonly signal: AbortSignal; progress(progress: JobProgress): void },
): Promise<Summaries> {
  const run = { ...(await withoutText(store, id)), trajectory: await loadLog(store, id) }
  return writeSummaries(
    run,
    configure(setting),
    optionsOf(run, chosen),
    { backend: await backendFor(store, endpoint), signal },
    progress,
  )
}
