import { useDeferredValue, useMemo } from 'react'
import type { Annotations } from '@/server/charts/timeline/track'
import type { CreditFigures } from '@/server/datasets/shared/credit'
import { creditTracks } from '@/server/datasets/shared/credit-tracks'
import { analyse, staysOf, traceOf, type CallAnalysis, type Profiled } from '@/server/engine/analysis'
import { findingLabel } from '@/server/engine/findings'
import type { ShadowFigures } from '@/server/replay/shared/figures'
import { shadowTracks } from '@/server/replay/shared/shadow-tracks'
import { useCreditFigures } from '../../datasets/use-credit'
import { useShadowFigures } from '../../replay/use-results'
import { useSkeleton } from '../queries'
import { useRun } from '../run-state'
import { useHits } from '../use-hits'

/** The calls of a lane that no edit wrote, which are the same calls in a branch and in its recorded run. */
const recordedCalls = (calls: readonly CallAnalysis[], lane: string): CallAnalysis[] =>
  calls.filter(({ event }) => event.lane === lane && event.origin !== 'edit' && event.origin !== 'replayed')

/** The curve before the edit: that of the open log during a preview, and that of the recorded run on a branch. */
function useGhost(previewing: boolean): Annotations['ghost'] {
  const { id, view, run, lane, settings } = useRun()
  const recorded = useSkeleton(view.runId, id !== view.runId).data
  return useMemo(() => {
    if (previewing) return new Map(run.analysis.calls.map((call) => [call.event.id, call.promptTokens]))
    if (id === view.runId || !recorded) return undefined
    const before = recordedCalls(analyse(recorded, { profile: settings.profile }).calls, lane)
    const carried = recordedCalls(run.analysis.calls, lane).flatMap(({ event }, index): [number, number][] =>
      event.origin === 'carried' && before[index] ? [[event.id, before[index].promptTokens]] : [],
    )
    return new Map(carried)
  }, [previewing, id, view.runId, recorded, run, lane, settings.profile])
}

/** With the figures behind the added tracks, which a call's tooltip prints. */
interface RunAnnotations extends Annotations {
  readonly shadow: ShadowFigures | undefined
  readonly credit: CreditFigures | undefined
}

export function useAnnotations(preview: Profiled | undefined): RunAnnotations {
  const { id, run, lane, budget, windows, findings, params } = useRun()
  const window = windows[lane]
  // Tracing folds the whole run, and the match itself should be on screen first.
  const hits = useDeferredValue(useHits(id, params.trace || params.q).hits)
  const ghost = useGhost(preview !== undefined)
  const measured = useShadowFigures()
  const shadow = preview ? undefined : measured
  const credited = useCreditFigures()
  const credit = preview ? undefined : credited
  const shown = preview ?? run
  const trace = useMemo(
    () => hits && staysOf(traceOf(shown, lane, new Map(hits.map((hit) => [hit.number, hit])))),
    [hits, shown, lane],
  )
  return useMemo(
    () => ({
      budget,
      window,
      ghost,
      trace,
      shadow,
      credit,
      tracks: [...(shadow ? shadowTracks(shadow) : []), ...(credit ? creditTracks(credit) : [])],
      findings: findings.map(({ call, kind }) => ({ call, label: findingLabel(kind).toLowerCase() })),
    }),
    [budget, window, ghost, trace, shadow, credit, findings],
  )
}
