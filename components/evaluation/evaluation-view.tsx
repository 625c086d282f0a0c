import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Needs, useMay } from '@/components/access/role'
import styles from '@/components/compare/compare.module.css'
import { isPending, JobProgress, useJobs } from '@/components/compare/job'
import { Flips } from '@/components/compare/many-runs/flips'
import { GroupTables } from '@/components/compare/many-runs/group-tables'
import { useChoices } from '@/components/compare/params'
import { JobNotice } from '@/components/jobs/job-notice'
import { useTRPC } from '@/components/trpc'
import { Link } from '@/components/ui/link'
import { Empty, ErrorNotice, Loading } from '@/components/ui/states'
import { groupVerdict } from '@/server/compare/shared/group-verdict'
import type { EvaluationResult } from '@/server/evaluation/evaluate'
import { spentText } from '@/server/replay/shared/figures'
import { EvaluationForm } from './evaluation-form'

function Results({ result }: { result: EvaluationResult }): ReactNode {
  const [{ flips }, set] = useChoices()
  const { comparison, notes, failed, spent, costLimit } = result
  const [baseline] = comparison.groups
  const verdict = groupVerdict(comparison)
  const pair = comparison.pairs.find(({ group }) => group === flips)
  const tags = new URLSearchParams(comparison.groups.map(({ name }) => ['tag', name]))
  return (
    <>
      {verdict && (
        <p role="status" aria-label="Best arm" className={styles.verdict}>
          {verdict}
        </p>
      )}
      <div role="region" aria-label="Comparison" tabIndex={0} className={styles.report}>
        <GroupTables
          comparison={comparison}
          by="arm"
          open={pair?.group}
          onFlips={(group) => set({ flips: group }, 'push')}
        />
        <div className={styles.note}>
          {[...failed.slice(1).map(({ error }) => error), ...notes].map((note) => (
            <p key={note}>{note}</p>
          ))}
          <p>
            {spentText(spent, costLimit)} <Link href={`/runs?${tags}`}>Open the runs of these arms</Link>
          </p>
        </div>
      </div>
      {pair && baseline && (
        <Flips key={pair.group} pair={pair} baseline={baseline.name} onClose={() => set({ flips: null })} />
      )}
    </>
  )
}

function Invitation({ hasTasks, hasModels }: { hasTasks: boolean; hasModels: boolean }): ReactNode {
  if (!hasTasks)
    return (
      <Empty title="This server has no tasks">
        <p>
          Put Harbor task folders in <code>tasks/</code> in its data folder, or name their folder in{' '}
          <code>PLEAT_TASKS</code>. <code>pleat example-tasks DIR</code> writes a few.
        </p>
      </Empty>
    )
  return (
    <Empty title="Which model or strategy solves the most?">
      <p>
        An agent with one bash tool works on each task in a sandbox, and the task’s tests decide. Each model
        under each strategy is an arm, and each rollout is stored as a run.
      </p>
      {!hasModels && <Link href="/settings">Add an endpoint, or download a small model</Link>}
    </Empty>
  )
}

/** Runs tasks from their start in several arms, and shows the paired table. */
export function EvaluationView(): ReactNode {
  const trpc = useTRPC()
  const [{ evaluation }, set] = useChoices()
  const [library, endpoints] = [
    useQuery(trpc.replay.tasks.queryOptions()),
    useQuery(trpc.endpoints.list.queryOptions()),
  ]
  const [followed] = useJobs<EvaluationResult>('evaluate', [evaluation])
  const job = followed?.job
  const mayRun = useMay('teacher')
  if (!library.data || !endpoints.data) {
    const error = library.error ?? endpoints.error
    return error ? <ErrorNotice error={error} /> : <Loading what="the tasks" />
  }
  const [hasTasks, hasModels] = [library.data.names.length > 0, endpoints.data.length > 0]
  return (
    <div className={styles.split}>
      {mayRun && hasTasks && hasModels && (
        <EvaluationForm
          library={library.data}
          endpoints={endpoints.data}
          isBusy={isPending(job)}
          onStarted={(jobId) => set({ evaluation: jobId, flips: null }, 'push')}
        />
      )}
      <div className={styles.stack}>
        <Needs role="teacher" to="run tasks" />
        <JobNotice job={followed} />
        {job && isPending(job) ? (
          <Empty title="Running the tasks">
            <JobProgress job={job} noun="rollout" />
            <p className="truncate">{job.progress?.message}</p>
          </Empty>
        ) : job?.result ? (
          <Results result={job.result} />
        ) : evaluation && !followed?.error ? (
          <Loading what="the evaluation" />
        ) : (
          <Invitation {...{ hasTasks, hasModels }} />
        )}
      </div>
    </div>
  )
}
