'use client'

import { keepPreviousData, useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useRef, useState, type ReactNode, type SubmitEvent } from 'react'
import { Needs } from '@/components/access/role'
import { JobNotice } from '@/components/jobs/job-notice'
import { EndpointSelect } from '@/components/inference/endpoint-select'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Field } from '@/components/ui/field'
import { NumberInput } from '@/components/ui/number-input'
import { ErrorNotice, Loading, Notice } from '@/components/ui/states'
import { counted, dollars } from '@/server/common/figures'
import type { EntryNumber, StepNumber } from '@/server/engine/log'
import type { ReplayPreview } from '@/server/replay/preview'
import type { ReplayedStep, StepSoFar } from '@/server/replay/record'
import type { ReplayedPlace } from '@/server/replay/replay-step'
import { REPLAY_DEFAULTS } from '@/server/replay/shared/figures'
import { EndpointForm } from '../inference/endpoint-form'
import type { ReplayChoices } from './order-fields'
import { RecordedStep } from './recorded-step'
import styles from './replay.module.css'
import { Counts, StepParts } from './step-view'
import { useJob } from './use-job'
import { useRemembered } from './use-remembered'

interface Props {
  /** A run or a branch. */
  readonly logId: string
  /** Where to replay a log that has no edit. The default is after its last step. */
  readonly afterStepNumber?: StepNumber | undefined
  readonly lane: string
  /** Set while a key press is waiting to start a replay. It is called once that has been done. */
  readonly onAutoStart?: (() => void) | undefined
  /** Hears where the step is. A recorded run's is in a new branch. */
  readonly onReplayed: (place: ReplayedPlace) => void
}

export function ReplayPanel({ logId, afterStepNumber, lane, onAutoStart, onReplayed }: Props): ReactNode {
  const trpc = useTRPC()
  const queries = useQueryClient()
  const place = { id: logId, lane, afterStep: afterStepNumber }
  const revision = useQuery(trpc.runs.get.queryOptions({ id: logId })).data?.revision
  const preview = useQuery(
    trpc.replay.preview.queryOptions(
      { ...place, revision },
      { enabled: revision !== undefined, placeholderData: keepPreviousData },
    ),
  )
  const endpoints = useQuery(trpc.endpoints.list.queryOptions())
  const [choices, change] = useRemembered<Pick<ReplayChoices, 'endpoint' | 'maxTokens'>>({})
  const [form, setForm] = useState<'add' | 'change'>()
  const job = useJob<ReplayedPlace, StepSoFar>(async (replayed) => {
    await queries.invalidateQueries(trpc.replay.preview.queryFilter())
    onReplayed(replayed)
  }, `step ${logId}`)
  const start = useMutation(trpc.replay.start.mutationOptions({ onSuccess: job.follow }))
  const button = useRef<HTMLButtonElement>(null)
  const loaded = endpoints.data !== undefined && !preview.isPending && !preview.isPlaceholderData
  useEffect(() => {
    if (!onAutoStart || !loaded) return
    if (!preview.data?.unanswered) button.current?.click()
    onAutoStart()
  }, [onAutoStart, loaded, preview.data])

  if (!endpoints.data)
    return endpoints.error ? <ErrorNotice error={endpoints.error} /> : <Loading what="endpoints" />
  const plan = preview.data
  const endpoint =
    endpoints.data.find(({ id }) => id === choices.endpoint) ??
    endpoints.data.find(({ name }) => name === plan?.last?.record?.endpoint) ??
    endpoints.data.at(-1)
  const maxTokens = choices.maxTokens ?? plan?.last?.record?.maxTokens ?? REPLAY_DEFAULTS.maxTokens
  const busy = start.isPending || job.running
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault()
    if (endpoint)
      start.mutate({
        ...place,
        endpointId: endpoint.id,
        maxTokens,
        allowUnanswered: Boolean(plan?.unanswered),
      })
  }

  return (
    <div className={styles.panel}>
      <ErrorNotice error={preview.error} />
      {plan && <Intent plan={plan} />}
      <Needs role="teacher" to="replay">
        {!endpoint || form ? (
          <Needs role="admin" to="add the endpoint that a replay needs">
            <EndpointForm
              endpoint={form === 'change' ? endpoint : undefined}
              onCancel={endpoint && (() => setForm(undefined))}
              onSaved={({ id }) => {
                change({ endpoint: id })
                setForm(undefined)
              }}
            />
          </Needs>
        ) : (
          <form className={styles.order} onSubmit={submit}>
            <Field label="Endpoint">
              <EndpointSelect
                endpoints={endpoints.data}
                value={endpoint.id}
                onChange={(next) => change({ endpoint: next })}
              />
            </Field>
            <Field label="Max tokens">
              <NumberInput
                eager
                required
                min={1}
                className={styles.amount}
                value={maxTokens}
                onChange={(next) => change({ maxTokens: next ?? undefined })}
              />
            </Field>
            <div className={styles.buttons}>
              <Button
                ref={button}
                type="submit"
                variant="primary"
                disabled={busy || !plan || preview.isPlaceholderData}
              >
                {plan?.unanswered ? 'Replay anyway' : 'Replay'}
              </Button>
              {job.running && <Button onClick={job.cancel}>Stop</Button>}
              <span className="spacer" />
              <Needs role="admin">
                <Button variant="quiet" onClick={() => setForm('change')}>
                  Change endpoint
                </Button>
                <Button variant="quiet" onClick={() => setForm('add')}>
                  Add endpoint
                </Button>
              </Needs>
            </div>
          </form>
        )}
      </Needs>
      <ErrorNotice error={start.error} />
      <JobNotice job={job} />
      {busy ? (
        <Streaming
          step={job.running ? job.state?.partial : undefined}
          isHeldUp={Boolean(job.state?.waitingFor)}
        />
      ) : (
        plan?.last && <Stored step={plan.last} number={plan.afterStep + 1} cost={plan.lastCost} />
      )}
      <RecordedStep />
    </div>
  )
}

function Intent({ plan }: { plan: ReplayPreview }): ReactNode {
  const { afterStep, messages, last, followsEdit, unanswered, warnings } = plan
  const effect = last
    ? `writes step ${afterStep + 1} again`
    : followsEdit
      ? 'puts its next step in place of those that were carried over'
      : 'keeps its next step in a branch'
  return (
    <>
      <p className="muted">
        Sends the model the context after step {afterStep} ({counted(messages, 'message')}), and {effect}.
      </p>
      {[...(unanswered ? [unanswered] : []), ...warnings].map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
    </>
  )
}

function Streaming({ step, isHeldUp }: { step: StepSoFar | null | undefined; isHeldUp: boolean }): ReactNode {
  const doing = step?.parts.length
    ? 'The model is writing…'
    : step
      ? 'Waiting for the first token…'
      : 'Counting tokens…'
  return (
    <section aria-label="Step in progress" className={styles.step}>
      {!isHeldUp && <h3 role="status">{doing}</h3>}
      <Counts predicted={step?.predicted} usage={undefined} />
      <StepParts parts={step?.parts ?? []} />
    </section>
  )
}

function Stored({
  step,
  number,
  cost,
}: {
  step: ReplayedStep
  number: EntryNumber
  cost: number | undefined
}): ReactNode {
  return (
    <section aria-label="Replayed step" className={styles.step}>
      <h3 className="truncate" title={step.record?.endpoint}>
        Step {number}, by {step.model ?? 'a model'}
      </h3>
      <Counts predicted={step.record?.predicted} usage={step.usage} />
      {cost !== undefined && <p className="muted">It cost {dollars(cost)}.</p>}
      {step.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      <StepParts parts={step.parts} />
    </section>
  )
}
