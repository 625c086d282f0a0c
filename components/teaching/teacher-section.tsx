import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import type { JobResult } from '@/server/jobs/queue'
import { TEACHING_METHODS } from '@/server/teaching/shared/proposal'
import { useRun } from '../inspector/run-state'
import { JobNotice } from '../jobs/job-notice'
import { useJob } from '../replay/use-job'
import { EndpointSelect } from '@/components/inference/endpoint-select'
import { useTRPC } from '../trpc'
import { Button } from '../ui/button'
import { useCommands } from '../ui/commands'
import { ErrorNotice } from '../ui/states'
import { useStored } from '../ui/use-stored'
import { PromptsDialog } from './prompts-dialog'
import styles from './teach.module.css'

type Method = (typeof TEACHING_METHODS)[number]

const TITLES: Readonly<Record<Method, string>> = {
  acm: 'Inject or refine, as ACM does',
  'swe-mem': 'Compress, as SWE-MeM does',
  summary: 'Draft a summary of the selected steps',
  grade: 'Grade by a rubric',
}

const EMBEDDED = ''

type Taught = JobResult<'teach'>

/** Why the last request gave no proposal, or each part of it that failed. */
function Outcome({ proposals, rejected }: Taught): ReactNode {
  if (rejected.length === 0)
    return proposals.length === 0 && <p>No proposal: the model gave the grades that were rejected before.</p>
  return (
    <ul aria-label="Requests without a proposal" tabIndex={0} className={styles.failures}>
      {rejected.map(({ reason }, index) => (
        <li key={index}>{reason}</li>
      ))}
    </ul>
  )
}

export function TeacherSection(): ReactNode {
  const { id, lane, budget, params } = useRun()
  const [trpc, queries] = [useTRPC(), useQueryClient()]
  const endpoints = useQuery(trpc.endpoints.list.queryOptions()).data
  const [method = 'acm', setMethod] = useStored<Method>('teacher method')
  const [chosen, setChosen] = useStored<string>('teacher endpoint')
  const [rubric = 'compression-quality', setRubric] = useStored<string>('teacher rubric')
  const rubrics =
    useQuery(trpc.rubrics.list.queryOptions(undefined, { enabled: method === 'grade' })).data ?? []
  const [editing, setEditing] = useState(false)
  const job = useJob<Taught>(
    () =>
      Promise.all(
        [trpc.teacher.pathFilter(), trpc.grades.pathFilter()].map((filter) =>
          queries.invalidateQueries(filter),
        ),
      ),
    `teacher ${id}`,
  )
  const start = useMutation(trpc.teacher.start.mutationOptions({ onSuccess: job.follow }))

  const endpoint =
    chosen === EMBEDDED
      ? EMBEDDED
      : ((endpoints?.find((each) => each.id === chosen) ?? endpoints?.at(-1))?.id ?? EMBEDDED)
  const busy = start.isPending || job.running
  const ask = (asked: Method): void => {
    if (!busy && endpoints)
      start.mutate({
        ids: [id],
        method: asked,
        endpoint: endpoint || undefined,
        lane,
        budget,
        rubric,
        steps: params.steps ?? undefined,
      })
  }
  useCommands('Model teacher', [
    { title: 'Ask the model teacher', keys: 't', run: () => ask(method) },
    ...TEACHING_METHODS.map((each) => ({ title: `Model teacher: ${TITLES[each]}`, run: () => ask(each) })),
    { title: 'Edit the model teacher’s prompts', run: () => setEditing(true) },
  ])
  // It is the last section of a pane that scrolls, so news of its job would otherwise be out of sight.
  const section = useRef<HTMLElement>(null)
  const status = job.state?.status
  const hasNews = status !== undefined && (status !== 'done' || job.state?.result?.proposals.length === 0)
  useEffect(() => {
    if (hasNews) section.current?.scrollIntoView({ block: 'end' })
  }, [hasNews, status, job.running, endpoints, method])
  return (
    <section ref={section} aria-label="Model teacher" className={styles.teacher}>
      <h2>Model teacher</h2>
      <select aria-label="Method" value={method} onChange={({ target }) => setMethod(target.value as Method)}>
        {TEACHING_METHODS.map((each) => (
          <option key={each} value={each}>
            {TITLES[each]}
          </option>
        ))}
      </select>
      {method === 'grade' && (
        <select
          aria-label="Rubric for the model"
          value={rubric}
          onChange={({ target }) => setRubric(target.value)}
        >
          {[
            ...new Map(
              rubrics.filter(({ appliesTo }) => appliesTo !== 'pair').map((each) => [each.id, each.name]),
            ),
          ].map(([key, name]) => (
            <option key={key} value={key}>
              {name}
            </option>
          ))}
        </select>
      )}
      <EndpointSelect
        aria-label="Teacher’s endpoint"
        endpoints={endpoints}
        value={endpoint}
        onChange={setChosen}
      >
        <option value={EMBEDDED}>The embedded model</option>
      </EndpointSelect>
      <div className={styles.buttons}>
        <Button hint="t" disabled={busy || !endpoints} onClick={() => ask(method)}>
          {busy ? 'The model is reading…' : 'Ask for proposals'}
        </Button>
        {job.running && <Button onClick={job.cancel}>Stop</Button>}
        <Button variant="quiet" onClick={() => setEditing(true)}>
          Prompts
        </Button>
      </div>
      {job.running && (
        <p role="status" className="truncate">
          {job.state?.progress?.message ?? 'Starting'}
        </p>
      )}
      <JobNotice job={job} />
      {!busy && job.state?.result && <Outcome {...job.state.result} />}
      <ErrorNotice error={start.error} />
      {editing && <PromptsDialog onClose={() => setEditing(false)} />}
    </section>
  )
}
