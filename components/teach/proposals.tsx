import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useCommands } from '@/components/commands/registry'
import { useRun } from '@/components/run/run-state'
import { useTRPC, useTRPCClient, type Outputs } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { ErrorNotice, Notice } from '@/components/ui/states'
import { describeDraft, summaryOf } from '@/server/engine/edits/describe'
import { callFor } from '@/server/engine/locate'
import type { Verdict } from '@/server/engine/proposal'
import styles from './teach.module.css'
import type { Drafting } from './use-draft'
import { useSave } from './use-save'

type Proposal = Outputs['teacher']['proposals'][number]

function Review({
  proposal,
  count,
  drafting,
}: {
  proposal: Proposal
  count: number
  drafting: Drafting
}): ReactNode {
  const { id, view, run, set } = useRun()
  const [trpc, client, queries] = [useTRPC(), useTRPCClient(), useQueryClient()]
  const { draft, grade, model, reason, misfit } = proposal
  const settle = useMutation({
    async mutationFn(verdict: Verdict) {
      if (verdict === 'accepted' && grade) await client.grades.save.mutate({ id, ...grade })
      await client.teacher.settle.mutate({ id: proposal.id, verdict })
    },
    onSettled: () =>
      Promise.all(
        [trpc.teacher.pathFilter(), trpc.grades.pathFilter()].map((filter) =>
          queries.invalidateQueries(filter),
        ),
      ),
  })
  const saving = useSave(() => settle.mutateAsync('accepted'))
  const busy = settle.isPending || saving.busy
  const unless = (blocked: boolean, act: () => void) => (): void => void (blocked || act())
  const accept = unless(busy || Boolean(misfit), () =>
    draft ? saving.save({ draft, revision: view.revision }) : settle.mutate('accepted'),
  )
  const edit = unless(busy || Boolean(misfit), () => {
    settle.mutate('edited')
    if (draft && draft.kind !== 'delete') drafting.open(draft)
    else
      set({
        side: 'grade',
        call: grade?.target === undefined ? undefined : callFor(run, grade.target)?.event.id,
      })
  })
  const reject = unless(busy, () => settle.mutate('rejected'))
  useCommands('Proposal', [
    { title: 'Accept the proposal', keys: 'Shift+a', run: accept },
    { title: 'Edit the proposal', keys: 'Shift+w', run: edit },
    { title: 'Reject the proposal', keys: 'Shift+x', run: reject },
  ])
  const summary =
    draft &&
    (summaryOf(draft) ??
      ('answer' in draft ? draft.answer : 'fields' in draft ? JSON.stringify(draft.fields) : undefined))
  return (
    <section aria-label="Proposal" className={styles.proposal}>
      <h2>
        {draft ? describeDraft(draft) : grade ? `A grade on “${grade.rubric}”` : 'An edit'}{' '}
        {count > 1 && <span>1 of {count}</span>}
      </h2>
      <p>
        <Badge tone="fold">model-labelled</Badge> {model.name}, {model.promptVersion}
      </p>
      <div role="group" aria-label="What the model wrote" tabIndex={0}>
        <p>{reason}</p>
        {summary && <pre>{summary}</pre>}
      </div>
      {misfit && (
        <Notice tone="warning">
          {misfit} Accept the proposals before it into one branch, and review it there.
        </Notice>
      )}
      <div className={styles.buttons}>
        <Button variant="primary" hint="⇧A" disabled={busy || Boolean(misfit)} onClick={accept}>
          Accept
        </Button>
        <Button hint="⇧W" disabled={busy || Boolean(misfit)} onClick={edit}>
          Edit
        </Button>
        <Button hint="⇧X" disabled={busy} onClick={reject}>
          Reject
        </Button>
      </div>
      <ErrorNotice error={saving.error ?? settle.error} />
    </section>
  )
}

/** The oldest of a model teacher's proposals that nobody has dealt with. */
export function Proposals({ drafting }: { drafting: Drafting }): ReactNode {
  const { id } = useRun()
  const { data = [], error } = useQuery(useTRPC().teacher.proposals.queryOptions({ id }))
  const [first] = data
  return first ? (
    <Review key={first.id} proposal={first} count={data.length} drafting={drafting} />
  ) : (
    <ErrorNotice error={error} />
  )
}
