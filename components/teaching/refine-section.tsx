import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { counted } from '@/server/common/figures'
import { compactionName, sentenceCase, stepOf } from '@/server/engine/analysis'
import { stepsNamed, type EntryNumber } from '@/server/engine/log'
import { useRun } from '../inspector/run-state'
import { useTRPCClient } from '../trpc'
import { Button } from '../ui/button'
import { useCommands } from '../ui/commands'
import { ErrorNotice } from '../ui/states'
import { LabelButton, useGrades } from './label-button'
import styles from './teach.module.css'
import type { Drafting } from './use-draft'
import { useSave } from './use-save'

interface Target {
  readonly number: EntryNumber
  readonly title: string
  readonly isCompaction: boolean
}

/** The selected step if it is a `query_memory` call, or else the latest compaction. */
function useTarget(): Target | undefined {
  const { run, model, call, column } = useRun()
  const reply = run.outline.lives.get(call?.event.reply ?? -1)?.item
  const result = run.outline.lives.get((reply?.id ?? -2) + 1)?.item
  if (reply && (reply.tool ?? result?.tool) === 'query_memory')
    return { number: reply.id, title: `query_memory at step ${stepOf(run, call)}`, isCompaction: false }
  const { compaction } = model.ranges.findLast(({ at }) => at <= column + 1) ?? model.ranges[0] ?? {}
  return (
    compaction && {
      number: compaction.event.id,
      title: `${sentenceCase(compactionName(compaction))} · ${stepsNamed(compaction.span)}`,
      isCompaction: true,
    }
  )
}

function Refine({ target, drafting }: { target: Target; drafting: Drafting }): ReactNode {
  const { id, view, lane } = useRun()
  const client = useTRPCClient()
  const { save, busy, error } = useSave()
  const original = useMutation({
    mutationFn: () => client.drafts.original.query({ id, target: target.number }),
    onSuccess: (draft) => draft.kind !== 'delete' && drafting.open(draft),
  })
  const graded = useGrades()?.filter((grade) => grade.target === target.number).length ?? 0
  const remove = (): void => {
    // After a deletion the next call takes its place here, so one press too many would delete that as well.
    const isMeant = (): boolean =>
      view.edits.at(-1)?.kind !== 'delete' ||
      confirm(`One call was just deleted. Delete ${target.title} too?`)
    if (!busy && isMeant())
      save({ draft: { kind: 'delete', lane, replaces: target.number }, revision: view.revision })
  }
  useCommands('Refine', [
    { title: 'Move, rewrite or replace the memory call', keys: 'Shift+e', run: () => original.mutate() },
    { title: 'Delete the memory call', keys: 'Shift+d', run: remove },
  ])
  return (
    <section aria-label="Refine">
      <h2>
        Refine <span>{target.title}</span>
      </h2>
      <div className={styles.buttons}>
        <Button hint="⇧E" onClick={() => original.mutate()}>
          Change
        </Button>
        {target.isCompaction && <LabelButton rubric="keep" target={target.number} title="Keep" keys="=" />}
        <Button hint="⇧D" disabled={busy} onClick={remove}>
          Delete
        </Button>
      </div>
      {graded > 0 && (
        <p>
          It has {counted(graded, 'grade')}. If you change it, {graded === 1 ? 'that stays' : 'those stay'}{' '}
          with this version.
        </p>
      )}
      <ErrorNotice error={original.error ?? error} />
    </section>
  )
}

export function RefineSection({ drafting }: { drafting: Drafting }): ReactNode {
  const target = useTarget()
  return target && <Refine target={target} drafting={drafting} />
}
