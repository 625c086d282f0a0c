import { keepPreviousData, useQuery } from '@tanstack/react-query'
import dynamic from 'next/dynamic'
import type { ReactNode } from 'react'
import { toggled } from '@/components/runs/filters/controls'
import type { RunsView } from '@/components/runs/params'
import { useTRPC } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { Toolbar } from '@/components/ui/pane'
import { ErrorNotice } from '@/components/ui/states'
import { whole } from '@/server/common/figures'
import { QUESTION_ANSWERS } from '@/server/questions/shared/question'
import { NONE } from '@/server/runs/shared/run-query'
import styles from './questions.module.css'
import { useAskingJob } from './use-asking-job'

const JobView = dynamic(async () => (await import('@/components/jobs/job-view')).JobView, {
  loading: () => null,
})

const POLL_MS = 1000

/** The filter's question, with a switch for each answer, and the job that is answering it. */
export function QuestionBar({ view: { project, params, filter, change } }: { view: RunsView }): ReactNode {
  const [asked, keepJob] = useAskingJob()
  const { data, error } = useQuery(
    useTRPC().questions.tally.queryOptions(
      { project, filter },
      {
        placeholderData: keepPreviousData,
        refetchOnMount: 'always',
        refetchInterval: ({ state }) => (state.data?.jobId ? POLL_MS : false),
      },
    ),
  )
  const [question, ownJob] = asked?.split(' ') ?? []
  const jobId = data?.jobId ?? (question === params.question ? ownJob : undefined)
  return (
    <section aria-label="Question" className={styles.bar}>
      <Toolbar>
        <strong className="truncate" title={data?.question ?? undefined}>
          {data && (data.question ?? 'This project has no such question.')}
        </strong>
        <Badge title={data?.models.join(', ')}>model-labelled</Badge>
        <span className="spacer" />
        {[...QUESTION_ANSWERS, NONE].map((answer) => (
          <label key={answer} className={styles.choice}>
            <input
              type="checkbox"
              checked={params.answer.includes(answer)}
              onChange={() => change({ answer: toggled(params.answer, answer) })}
            />
            {answer === NONE ? 'No answer' : answer}
            <span className="muted number">{data && whole(data.counts[answer] ?? 0)}</span>
          </label>
        ))}
        <Button
          variant="quiet"
          onClick={() => {
            keepJob(undefined)
            change({ question: null, answer: null })
          }}
        >
          Close
        </Button>
      </Toolbar>
      <ErrorNotice error={error} />
      {jobId && (
        <div className={styles.job}>
          <JobView id={jobId} />
          {!data?.jobId && (
            <Button variant="quiet" onClick={() => keepJob(undefined)}>
              Hide
            </Button>
          )}
        </div>
      )}
    </section>
  )
}
