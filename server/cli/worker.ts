import { startJobThreads } from '@/server/jobs/threads'
import { closeStore, openStore } from '@/server/store/open'
import { print } from './output'
import { interrupted } from './signals'

const FOREVER_MS = 2 ** 31 - 1

export interface WorkerOptions {
  readonly slots?: number
}

/** Runs jobs until it is interrupted, and then hands back those that it holds. */
export async function work({ slots }: WorkerOptions): Promise<never> {
  const store = await openStore()
  await closeStore(store)
  // Neither the threads nor a wait for a signal keep a process alive.
  setInterval(() => undefined, FOREVER_MS)
  const threads = startJobThreads(Promise.resolve({ location: store.location, only: 'free', slots }))
  void threads.ready.then(() => print("Pleat's worker is ready."))
  await interrupted()
  await threads.stop()
  process.exit()
}
