import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useRun } from '@/components/inspector/run-state'
import { JobNotice } from '@/components/jobs/job-notice'
import { CostLimit, type ReplayChoices } from '@/components/replay/order-fields'
import { useJob } from '@/components/replay/use-job'
import { endpointAmong, useRemembered } from '@/components/replay/use-remembered'
import { EndpointSelect } from '@/components/inference/endpoint-select'
import { useTRPC, useTRPCClient } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { useCommands } from '@/components/ui/commands'
import { Field } from '@/components/ui/field'
import { ErrorNotice } from '@/components/ui/states'
import styles from './evaluation.module.css'
import { EvidenceView } from './evidence-view'

function VerifyControls({ id }: { id: string }): ReactNode {
  const [trpc, client, queries] = [useTRPC(), useTRPCClient(), useQueryClient()]
  const endpoints = useQuery(trpc.endpoints.list.queryOptions()).data
  const [choices, change] = useRemembered<ReplayChoices>({ mode: 'continue' })
  const { limits, maxTokens } = choices
  const order = { id, limits, maxTokens, endpoint: endpointAmong(endpoints, choices.endpoint) }
  const plan = useQuery({
    queryKey: ['verification plan', order],
    queryFn: () => client.evaluation.planVerification.mutate(order),
    enabled: endpoints !== undefined,
  })
  const refreshed = [trpc.evaluation, trpc.replay, trpc.datasets]
  const job = useJob(
    () => Promise.all(refreshed.map((router) => queries.invalidateQueries(router.pathFilter()))),
    `verify ${id}`,
  )
  const start = useMutation(trpc.evaluation.verify.mutationOptions({ onSuccess: job.follow }))
  const busy = start.isPending || job.running
  const needsConsent = plan.data?.needsConsent
  const verify = (): void => void (plan.data && !busy && start.mutate({ ...order, yes: needsConsent }))
  // A key never starts work that can cost money with no limit.
  useCommands('Verify', [
    { title: 'Verify the edit with the task’s tests', keys: 'Shift+v', run: () => needsConsent || verify() },
  ])
  return (
    <>
      <div className={`${styles.choices} ${styles.verify}`}>
        <Field label="Resumed by">
          <EndpointSelect
            endpoints={endpoints}
            value={order.endpoint}
            onChange={(endpoint) => change({ endpoint })}
          />
        </Field>
        <CostLimit choices={choices} change={change} />
      </div>
      <div className={styles.evidence}>
        <Button hint={needsConsent ? undefined : '⇧V'} disabled={busy || !plan.data} onClick={verify}>
          {busy ? 'Resuming…' : needsConsent ? 'Verify with no limit' : 'Verify'}
        </Button>
        {job.running && <Button onClick={job.cancel}>Stop</Button>}
      </div>
      {plan.data && <p>{plan.data.text}</p>}
      <JobNotice job={job} />
      <ErrorNotice error={plan.error ?? start.error} />
    </>
  )
}

/** On a branch that ends with a teacher's edit, if the server has tasks or tests have tried it. */
export function VerifySection(): ReactNode {
  const { id, view } = useRun()
  const trpc = useTRPC()
  const last = view.edits.at(-1)
  const enabled = last !== undefined && last.kind !== 'replay'
  const hasTasks = Boolean(
    useQuery(trpc.replay.tasks.queryOptions(undefined, { enabled })).data?.names.length,
  )
  const evidence = useQuery(
    trpc.evaluation.ofBranch.queryOptions({ id, revision: view.revision }, { enabled }),
  ).data
  if (!enabled || !(hasTasks || evidence)) return null
  return (
    <section aria-label="Verify">
      <h2>
        Verify <span>with the task’s tests</span>
      </h2>
      {evidence && <EvidenceView evidence={evidence} />}
      {hasTasks && <VerifyControls key={id} id={id} />}
    </section>
  )
}
