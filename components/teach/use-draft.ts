import { useEffect, useEffectEvent } from 'react'
import { useRun } from '@/components/run/run-state'
import { useStored } from '@/components/ui/use-stored'
import { parsedArguments } from '@/server/engine/actions'
import { stepOf } from '@/server/engine/locate'
import { textOf, withRange, type CallKind, type Typed, type Written } from './call-text'

export interface Drafting {
  readonly written: Written | undefined
  /** Opens a blank call, by default after the selected step. A draft that is open stays, since it is someone's work. */
  readonly start: (kind: CallKind, afterStep?: number) => void
  /** Opens a draft that exists: a recorded call, or a model's proposal. */
  readonly open: (draft: Typed) => void
  readonly change: (change: Partial<Written>) => void
  readonly discard: () => void
}

/** The call being written. It outlasts a reload, and its range and the page's selection follow each other. */
export function useDraft(): Drafting {
  const { id, view, run, lane, call, params, set } = useRun()
  const [written, store] = useStored<Written>(`draft ${id} ${lane}`)
  const { revision } = view
  const lastStep = run.outline.steps.replies(lane).length
  const selected = stepOf(run, call) ?? lastStep
  /** A range may not be the whole history, so one from step 1 needs a step between it and the call. */
  const earliestAfter = ({ from, to }: { from: number; to: number }): number =>
    Math.min(lastStep, from === 1 ? to + 1 : to)

  const followSelection = useEffectEvent((steps: typeof params.steps) => {
    if (!steps || written?.kind !== 'compress' || withRange(written.text, steps) === written.text) return
    store({
      ...written,
      text: withRange(written.text, steps),
      afterStep: Math.max(written.afterStep, earliestAfter(steps)),
    })
  })
  useEffect(() => followSelection(params.steps), [params.steps])

  return {
    written,
    start(kind, after) {
      if (written) return
      const step = after ?? selected
      const range = (after === undefined && params.steps) || {
        from: Math.min(2, step),
        to: Math.max(Math.min(2, step), step - 2),
      }
      const afterStep = kind === 'compress' ? Math.max(step, earliestAfter(range)) : step
      store({ kind, afterStep, revision, text: textOf(kind, { start: range.from, end: range.to }) })
      set({ steps: kind === 'compress' ? range : null })
    },
    open(draft) {
      if (written) return
      const text = textOf(draft.kind, draft)
      store({
        kind: draft.kind,
        afterStep: 'afterStep' in draft ? draft.afterStep : 0,
        replaces: draft.replaces,
        model: draft.model,
        revision,
        text,
        original: text,
      })
      set({ side: 'inject', steps: draft.kind === 'compress' ? { from: draft.start, to: draft.end } : null })
    },
    change(change) {
      if (!written) return
      const next = { ...written, ...change }
      store(next)
      const fields = next.kind === 'compress' ? parsedArguments(next.text) : undefined
      const [from, to] = [Number(fields?.start_step_number), Number(fields?.end_step_number)]
      if (!Number.isInteger(from) || !Number.isInteger(to)) return
      if (from >= 1 && from <= to && (from !== params.steps?.from || to !== params.steps.to))
        set({ steps: { from, to } })
    },
    discard: () => store(undefined),
  }
}
