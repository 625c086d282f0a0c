import { mean } from 'd3-array'
import { isBilled, sandboxName } from '@/server/sandbox/providers'
import { findTasks, readTask, type HarborTask } from '@/server/sandbox/task'
import type { SandboxEstimate } from '../shared/figures'
import { taskFolderOf, type TaskChoice } from './task-source'

/** List prices of 2026, in US dollars an hour. Disks, GPUs and plans are left out. */
const HOURLY = new Map([
  ['harbor:daytona', { core: 0.0504, gigabyte: 0.0162 }],
  ['harbor:e2b', { core: 0.0504, gigabyte: 0.0162 }],
  ['harbor:modal', { core: 0.1419, gigabyte: 0.024 }],
])
/** For a task that names no size. */
const USUAL = { cpus: 1, megabytes: 2048 }

/** Of `count` sandboxes for an order's tasks. Undefined for an order with none. */
export async function estimateSandboxes(
  choice: TaskChoice,
  count: number,
): Promise<SandboxEstimate | undefined> {
  const folder = await taskFolderOf(choice)
  if (folder === undefined) return undefined
  const name = sandboxName(choice.sandbox)
  const estimate = { name, count, isBilled: isBilled(name), minutes: choice.sandboxMinutes }
  const price = HOURLY.get(name.split(',')[0] ?? '')
  if (!price) return estimate
  const tasks: HarborTask[] = []
  // A task that cannot be read gets no sandbox, and the job names it.
  for (const each of await findTasks(folder)) await readTask(each).then((task) => tasks.push(task), String)
  const hourly = mean(tasks, ({ config: { environment } }) => {
    const { cpus = USUAL.cpus, memory = USUAL.megabytes, memory_mb: megabytes = memory } = environment
    return cpus * price.core + (megabytes / 1024) * price.gigabyte
  })
  return { ...estimate, hourly }
}
