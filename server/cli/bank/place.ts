import type { Lesson } from '@/server/engine/bank/lesson'
import type { JobKind } from '@/server/jobs/kind'
import { enqueue, type JobInput, type JobName, type JobResult } from '@/server/jobs/queue'
import { findUnfinishedJob } from '@/server/store/jobs'
import { withStore } from '@/server/store/open'
import { inProject } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { attend } from '../attend'
import { oneLine, printError } from '../output'

export interface BankOptions {
  readonly project?: string
  readonly bank?: string
  readonly json?: boolean
}

/** In the project that is named, or else in the one that holds `id`. */
export const inPlace = <T>(
  { project }: BankOptions,
  task: (store: Store) => Promise<T>,
  id?: string,
): Promise<T> =>
  withStore(async (store) => task(project === undefined ? store : await inProject(store, project)), id)

/** Runs a job here, or takes up the same one if it was cut off. Undefined while it waits for a person. */
export async function resumed<Name extends JobName>(
  store: Store,
  name: Name,
  kind: JobKind,
  input: JobInput<Name>,
): Promise<JobResult<Name> | undefined> {
  const unfinished = await findUnfinishedJob(store, name, { input })
  if (unfinished) printError(`Resuming job ${unfinished}.`)
  const job = await attend(
    store,
    name,
    kind,
    unfinished ?? (await enqueue(store, name, input, { here: true })),
  )
  return job.status === 'done' ? (job.result as JobResult<Name>) : undefined
}

/** `note` follows the title. */
export const lessonLines = (
  { id, title, description, content }: Lesson & { id: string },
  note = '',
): string =>
  [
    `${id}  ${oneLine(title)}${note && `  (${note})`}`,
    ...`${description}\n${content}`.trim().split('\n'),
  ].join('\n  ')
