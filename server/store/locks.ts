export type Unlock = () => Promise<void>

/** Names that one holder has at a time. On PostgreSQL they hold among processes, and end with their process. */
export interface Locks {
  /** Takes the first of the names that is free. Undefined if none is. */
  take(...names: string[]): Promise<Unlock | undefined>
  close(): Promise<void>
}

/** SQLite's, which hold within a thread. */
export function threadLocks(): Locks {
  const held = new Set<string>()
  return {
    async take(...names) {
      const name = names.find((each) => !held.has(each))
      if (name === undefined) return undefined
      held.add(name)
      return async () => void held.delete(name)
    },
    close: async () => held.clear(),
  }
}

const POLL_MS = 20

/** Those who wait in this thread. They need no poll to learn of a release in it. */
const waiting = new Set<() => void>()

/** Waits for any one of the names. */
export async function waitFor(locks: Locks, names: readonly string[], signal?: AbortSignal): Promise<Unlock> {
  for (;;) {
    signal?.throwIfAborted()
    let wake = (): void => undefined
    const woken = new Promise<void>((resolve) => waiting.add((wake = resolve)))
    const timer = setTimeout(wake, POLL_MS)
    try {
      const release = await locks.take(...names)
      if (release) return () => release().then(() => waiting.forEach((each) => each()))
      await woken
    } finally {
      clearTimeout(timer)
      waiting.delete(wake)
    }
  }
}

/** Waits for one of so many places. Whoever waits holds the door, so a busy holder cannot come straight back in. */
async function takePlace(locks: Locks, name: string, places: number, signal?: AbortSignal): Promise<Unlock> {
  const leaveDoor = await waitFor(locks, [`${name} door`], signal)
  try {
    const names = Array.from({ length: places }, (_, place) => `${name} ${place}`)
    return await waitFor(locks, names, signal)
  } finally {
    await leaveDoor()
  }
}

/** The one place of a name, as `inPlace` takes it, unless somebody has it. */
export const takeIfFree = (locks: Locks, name: string): Promise<Unlock | undefined> => locks.take(`${name} 0`)

/** Does some work in one of so many places of a name. With one place, it is alone. */
export async function inPlace<T>(
  locks: Locks,
  { name, places = 1, signal }: { name: string; places?: number; signal?: AbortSignal | undefined },
  work: () => Promise<T>,
): Promise<T> {
  const release = await takePlace(locks, name, places, signal)
  try {
    return await work()
  } finally {
    await release()
  }
}
