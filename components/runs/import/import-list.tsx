import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useEffectEvent, type ReactNode } from 'react'
import { useProject } from '@/components/shell/project'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { ErrorNotice } from '@/components/ui/states'
import { percent } from '@/server/common/figures'
import type { ImportReport } from '@/server/runs/import'
import type { JobProgress, JobState } from '@/server/store/jobs'
import styles from './import.module.css'
import { Report } from './report'
import type { Imports } from './use-imports'

const POLL_MS = 250

function Progress({
  title,
  progress,
  onCancel,
}: {
  title: string
  progress?: JobProgress | null
  onCancel?: (() => void) | undefined
}): ReactNode {
  const share = progress?.total ? progress.done / progress.total : undefined
  return (
    <div className={styles.line}>
      <strong role="status">{title}</strong>
      <progress aria-label={title} value={share} />
      {progress?.total ? (
        <span className="number">
          {percent(share, undefined, 0)} of {(progress.total / 1e6).toFixed(1)} MB
        </span>
      ) : null}
      <span className="truncate muted spacer">{progress?.message}</span>
      {onCancel && <Button onClick={onCancel}>Cancel</Button>}
    </div>
  )
}

function Failure({ message, onDismiss }: { message: string; onDismiss: () => void }): ReactNode {
  return (
    <div role="alert" className={styles.line} data-failed>
      <span className="spacer">{message}</span>
      <Button variant="quiet" onClick={onDismiss}>
        Dismiss
      </Button>
    </div>
  )
}

const isOver = (job: Pick<JobState, 'status'> | undefined): boolean =>
  job !== undefined && job.status !== 'queued' && job.status !== 'running'

function ImportJob({ id, imports }: { id: string; imports: Imports }): ReactNode {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const { data: job, error } = useQuery(
    trpc.jobs.get.queryOptions(
      { id },
      {
        refetchInterval: ({ state }) => !isOver(state.data) && !state.error?.data && POLL_MS,
        structuralSharing: false,
      },
    ),
  )
  const cancel = useMutation(trpc.jobs.cancel.mutationOptions())
  const dismiss = (): void => imports.dismissJob(id)
  const report = job?.kind === 'import' ? (job.result as ImportReport | null) : null
  const over = isOver(job)
  // A report with nothing to look into gives way to the next import's.
  const isSpent = report?.failed.length === 0 && report.warnings.length === 0 && imports.jobIds.at(-1) !== id
  const onSpent = useEffectEvent(dismiss)
  useEffect(() => {
    if (over) void queryClient.invalidateQueries(trpc.table.pathFilter())
    if (isSpent) onSpent()
  }, [over, isSpent, queryClient, trpc])

  if (report)
    return (
      <Report
        report={report}
        cancelled={job?.status === 'cancelled'}
        files={imports.sent[id]}
        imports={imports}
        onDismiss={dismiss}
      />
    )
  if (error) return <Failure message={error.message} onDismiss={dismiss} />
  if (over) return <Failure message={job?.error ?? 'The import was cancelled.'} onDismiss={dismiss} />
  const title = cancel.isSuccess
    ? 'Cancelling'
    : job?.status === 'running'
      ? 'Importing'
      : 'Waiting to import'
  return (
    <Progress
      title={title}
      progress={job?.progress ?? null}
      onCancel={cancel.isSuccess ? undefined : () => cancel.mutate({ id })}
    />
  )
}

function WatchedImport(): ReactNode {
  const { data } = useQuery(
    useTRPC().folders.importing.queryOptions(
      { project: useProject().id },
      {
        gcTime: 0,
        staleTime: 0,
        refetchOnWindowFocus: true,
        refetchInterval: ({ state }) => Boolean(state.data) && 2 * POLL_MS,
      },
    ),
  )
  return data && <Progress title="Importing the watched folders" progress={data.progress} />
}

/** The imports that are under way, and the reports of those that have ended. */
export function ImportList({ imports }: { imports: Imports }): ReactNode {
  const { uploads, jobIds, examples } = imports
  return (
    <div className={styles.list}>
      {uploads.map(({ key, sent, total, error, dismiss }) =>
        error ? (
          <Failure key={key} message={error} onDismiss={dismiss} />
        ) : (
          <Progress key={key} title="Uploading" progress={{ done: sent, total }} onCancel={dismiss} />
        ),
      )}
      <WatchedImport />
      {examples.isPending && <Progress title="Loading the examples" />}
      <ErrorNotice error={examples.error} />
      {jobIds.toReversed().map((id) => (
        <ImportJob key={id} id={id} imports={imports} />
      ))}
    </div>
  )
}
