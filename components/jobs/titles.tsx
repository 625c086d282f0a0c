import type { ReactNode } from 'react'
import { Badge, type Tone } from '@/components/ui/badge'
import type { JobName } from '@/server/jobs/queue'
import type { JobStatus } from '@/server/store/jobs'

const TITLES: Readonly<Record<string, string>> = {
  import: 'Import',
  move: 'Move runs',
  findSecret: 'Look for a secret',
  edit: 'Edit a branch',
  replay: 'Replay one step',
  replaySet: 'Replay',
  evaluate: 'Evaluate on tasks',
  verify: 'Verify edits',
  question: 'Ask every run',
  judge: 'Judge runs',
  extract: 'Extract lessons',
  trial: 'Try a bank on tasks',
  embedBank: 'Embed a bank',
  importBank: 'Import a bank',
  checkEndpoint: 'Check an endpoint',
  downloadModel: 'Download a model',
  exact: 'Count exactly',
  refresh: 'Refresh runs',
  remedies: 'Simulate remedies',
  reprice: 'Reprice runs',
  summaries: 'Write summaries',
  teach: 'Ask the model teacher',
  sweep: 'Sweep settings',
  purge: 'Purge',
  examples: 'Load the examples',
  dataset: 'Build a data set',
  importWatched: 'Import from disk',
  importChanges: 'Import from a watched folder',
  catchUp: 'Analyse a watched run',
} satisfies Partial<Record<JobName, string>>

const SHORT = [
  'edit',
  'remedies',
  'download',
  'receiveTraces',
  'buildTraces',
  'importChanges',
  'catchUp',
] satisfies JobName[]

/** Short and many, so they are listed only until they are done. The last five are only in older stores. */
export const ROUTINE = [...SHORT, 'clues', 'bill', 'simulation', 'credit', 'prospects']

/** What these kinds were given is dropped when they end, so they cannot be retried. Each says what to do instead. */
export const NO_RETRY: Readonly<Record<string, string>> = {
  import: 'Uploads are not kept. Upload the files again, and the runs that are stored will be passed over.',
  importBank:
    'Uploads are not kept. Upload the files again, and the records that are stored will be passed over.',
  receiveTraces: 'The exporter was told, and may send its spans again.',
  findSecret: 'The secret is not kept. Enter it again in the settings.',
} satisfies Partial<Record<JobName, string>>

/** A kind with no title of its own is spelled out. */
export const jobTitle = (kind: string): string =>
  TITLES[kind] ??
  kind
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/^./, (letter) => letter.toUpperCase())

const TONES: Readonly<Record<JobStatus, Tone>> = {
  queued: 'neutral',
  running: 'fold',
  waiting: 'warning',
  done: 'success',
  failed: 'danger',
  cancelled: 'neutral',
}

export function StatusBadge({ status }: { status: JobStatus }): ReactNode {
  return <Badge tone={TONES[status]}>{status === 'waiting' ? 'needs an answer' : status}</Badge>
}

export const hasStopped = (status: JobStatus): boolean => status === 'failed' || status === 'cancelled'
export const hasEnded = (status: JobStatus): boolean => status === 'done' || hasStopped(status)
