import path from 'node:path'
import { UserError } from '@/server/common/control'
import { textOf, type Log } from '@/server/engine/log'
import { openSandboxes } from '@/server/sandbox/providers'
import type { SandboxProvider } from '@/server/sandbox/sandbox'
import { findTasks, libraryFolder, readTask, taskLibrary, type HarborTask } from '@/server/sandbox/task'
import type { SetJob } from '../order'

export type TaskChoice = Partial<Pick<SetJob, 'tasks' | 'taskFolder' | 'sandbox' | 'sandboxMinutes' | 'yes'>>

/** The tasks that an order names, and where they run. */
export interface TaskSource {
  readonly folders: readonly string[]
  /** True if the order names a task's own folder. */
  readonly isOneTask: boolean
  readonly sandboxes: SandboxProvider
}

export const taskFolderOf = async ({ taskFolder, tasks }: TaskChoice): Promise<string | undefined> =>
  taskFolder ?? (tasks === undefined ? undefined : libraryFolder(tasks))

/** Undefined for an order with no tasks. It refuses a sandbox that may be billed, unless there is a limit or a yes. */
export async function taskSourceOf(choice: TaskChoice, signal: AbortSignal): Promise<TaskSource | undefined> {
  const folder = await taskFolderOf(choice)
  if (folder === undefined) return undefined
  const folders = await findTasks(folder)
  const sandboxes = await openSandboxes(choice.sandbox, signal, choice.sandboxMinutes)
  if (sandboxes.isBilled && choice.sandboxMinutes === undefined && !choice.yes) {
    throw new UserError(
      `Time in ${sandboxes.name} may cost money. Limit each sandbox with --sandbox-minutes, or go on with --yes.`,
    )
  }
  return { folders, isOneTask: folders[0] === path.resolve(folder), sandboxes }
}

/**
 * The fields of an order for a folder from the command line. One in the task library goes by its name, so that any
 * worker can take the job. Any other is this machine's alone.
 */
export async function folderChoice(given: string): Promise<Pick<TaskChoice, 'tasks' | 'taskFolder'>> {
  const taskFolder = path.resolve(given)
  const tasks = path.relative(taskLibrary(), taskFolder).replaceAll(path.sep, '/') || '.'
  return libraryFolder(tasks).then(
    () => ({ tasks }),
    () => ({ tasks: undefined, taskFolder }),
  )
}

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim()

/** The task that the run names, or else the one whose instruction it was given. A run that is replayed alone takes a task that was chosen for it. */
export async function taskOfLog(
  { folders, isOneTask }: TaskSource,
  log: Log,
  isAlone: boolean,
): Promise<HarborTask> {
  const { task: id } = log.header
  const named = folders.filter((folder) => id !== undefined && path.basename(folder) === id.split('/').at(-1))
  const candidates = named.length > 0 ? named : folders
  const [only] = candidates
  if (only && candidates.length === 1 && ((isAlone && isOneTask) || named.length === 1)) return readTask(only)
  const given = squeezed(headTextOf(log))
  const found: HarborTask[] = []
  for (const folder of candidates) {
    const task = await readTask(folder).catch(() => undefined)
    if (task?.instruction.trim() && given.includes(squeezed(task.instruction))) found.push(task)
  }
  if (found[0] && found.length === 1) return found[0]
  const cause =
    found.length > 1
      ? 'Several tasks match'
      : `No task ${id === undefined ? '' : `is named ${id} or `}has the instruction of`
  throw new UserError(`${cause} the run ${log.header.name}. Replay it alone, and name its task's own folder.`)
}

function headTextOf({ events }: Log): string {
  const messages = events.filter((event) => event.kind === 'message').filter(({ tag }) => tag !== 'demo')
  const first = messages.findIndex(({ role }) => role === 'assistant')
  return textOf(messages.slice(0, first < 0 ? undefined : first).flatMap(({ parts }) => parts))
}
