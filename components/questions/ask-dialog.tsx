import { keepPreviousData, useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { endpointAmong, useRemembered } from '@/components/replay/use-remembered'
import { pageSearch, type RunsView } from '@/components/runs/params'
import { useSettled } from '@/components/runs/use-view'
import { EndpointSelect } from '@/components/inference/endpoint-select'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Dialog } from '@/components/ui/dialog'
import { Field } from '@/components/ui/field'
import { Link, useRouter } from '@/components/ui/link'
import { NumberInput } from '@/components/ui/number-input'
import { ErrorNotice, Loading, Notice } from '@/components/ui/states'
import { compact, counted, dollars } from '@/server/common/figures'
import { LONGEST_QUESTION } from '@/server/questions/shared/question'
import type { ReplayChoices } from '@/components/replay/order-fields'
import { useAskingJob } from './use-asking-job'
import styles from './questions.module.css'

interface Props {
  readonly view: RunsView
  readonly onClose: () => void
}

/** The table of the same runs, with a question's answers. */
function answersHref({ params }: RunsView, question: string): string {
  return `/runs${pageSearch({ ...params, page: null, group: null, question, answer: null })}`
}

function AskForm({ view, onClose }: Props): ReactNode {
  const [trpc, router, queryClient] = [useTRPC(), useRouter(), useQueryClient()]
  const { project, filter } = view
  const [question, setQuestion] = useState('')
  const [costLimit, setCostLimit] = useState<number | null>(null)
  const [chosen, choose] = useRemembered<Pick<ReplayChoices, 'endpoint'>>({})
  const [, keepJob] = useAskingJob()
  const endpoints = useQuery(trpc.endpoints.list.queryOptions())
  const endpoint = endpointAmong(endpoints.data, chosen.endpoint) ?? ''
  const order = { project, filter, endpoint }
  const quoted = useQuery(
    trpc.questions.quote.queryOptions(
      { ...order, question: useSettled(question) },
      { enabled: endpoint !== '', placeholderData: keepPreviousData, gcTime: 0 },
    ),
  )
  const quote = quoted.data
  const ask = useMutation(
    trpc.questions.ask.mutationOptions({
      onSuccess(asked) {
        keepJob(asked.jobId ? `${asked.question} ${asked.jobId}` : undefined)
        void queryClient.invalidateQueries(trpc.questions.tally.pathFilter())
        router.push(answersHref(view, asked.question))
        onClose()
      },
    }),
  )
  if (!endpoints.data)
    return endpoints.error ? <ErrorNotice error={endpoints.error} /> : <Loading what="models" />
  if (!endpoint)
    return (
      <Notice>
        This needs a model. <Link href="/settings">Add an endpoint, or download a small model.</Link>
      </Notice>
    )
  const isPriced = typeof quote?.cost === 'number'
  return (
    <form
      className={styles.form}
      onSubmit={(event) => {
        event.preventDefault()
        if (!ask.isPending)
          ask.mutate({ ...order, question, costLimit: (isPriced && costLimit) || undefined })
      }}
    >
      <Field label="A question with a yes or a no">
        <input
          autoFocus
          required
          maxLength={LONGEST_QUESTION}
          placeholder="Did the agent redo work after a summary?"
          value={question}
          onChange={({ target }) => setQuestion(target.value)}
        />
      </Field>
      <div className={styles.pair}>
        <Field label="Who answers">
          <EndpointSelect
            endpoints={endpoints.data}
            value={endpoint}
            onChange={(next) => choose({ endpoint: next })}
          />
        </Field>
        {isPriced && (
          <Field label="Cost limit, $">
            <NumberInput
              eager
              min={0.0001}
              step="any"
              placeholder={`${quote.costLimit}`}
              value={costLimit ?? undefined}
              onChange={setCostLimit}
            />
          </Field>
        )}
      </div>
      <ErrorNotice error={ask.error ?? quoted.error} />
      <div className={styles.launch}>
        <p role="status" aria-label="Price">
          {quote?.runs === 0 && 'No run here is waiting for this model’s answer.'}
          {quote && quote.runs > 0 && (
            <>
              <strong>{isPriced ? dollars(quote.cost, 'estimated') : 'No known price'}</strong>{' '}
              <span className="muted">
                for {counted(quote.runs, 'run')}: {compact(quote.tokens, 'estimated')} tokens go to{' '}
                {quote.model}.
              </span>
            </>
          )}
        </p>
        <Button
          type="submit"
          variant="primary"
          disabled={!quote || quoted.isPlaceholderData || ask.isPending}
        >
          {quote?.runs === 0 ? 'Show the answers' : 'Ask'}
        </Button>
      </div>
    </form>
  )
}

export function AskDialog({ view, onClose }: Props): ReactNode {
  const { data: earlier = [] } = useQuery(
    useTRPC().questions.list.queryOptions({ project: view.project }, { refetchOnMount: 'always' }),
  )
  return (
    <Dialog title="Ask every run a question" width={600} onClose={onClose}>
      <p className="muted">A model reads each run that passes the filters, answers, and cites the steps.</p>
      <Needs role="teacher" otherwise={<Notice>A teacher or an admin of this project can ask one.</Notice>}>
        <AskForm view={view} onClose={onClose} />
      </Needs>
      {earlier.length > 0 && (
        <nav aria-label="Asked before" className={styles.earlier}>
          <h3>Asked before</h3>
          {earlier.map(({ id, question }) => (
            <Link key={id} href={answersHref(view, id)} className="truncate" onClick={onClose}>
              {question}
            </Link>
          ))}
        </nav>
      )}
    </Dialog>
  )
}
