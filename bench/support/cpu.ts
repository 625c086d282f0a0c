/** The CPU time of all the process's threads while a task runs. */
export function cpuMs(task: () => unknown): number {
  const before = process.cpuUsage()
  task()
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000
}
