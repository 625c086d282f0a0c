import { BroadcastChannel } from 'node:worker_threads'

const CHANNEL = 'pleat-jobs'

/** Tells the threads of this process to look at the job table now. Other processes see it at their next poll. */
export function announceJobChange(): void {
  const channel = new BroadcastChannel(CHANNEL)
  channel.postMessage(null)
  channel.close()
}

/** Paces a loop that polls the job table. An announcement between two waits is not missed. */
export class JobChanges {
  readonly #channel = new BroadcastChannel(CHANNEL)
  #announced = false
  #wake: (() => void) | undefined

  constructor() {
    this.#channel.onmessage = () => {
      this.#announced = true
      this.#wake?.()
    }
  }

  /** Waits for an announcement, for `ms` at most, and says whether there was one. */
  async next(ms: number): Promise<boolean> {
    if (!this.#announced) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, ms)
        this.#wake = () => {
          clearTimeout(timer)
          resolve()
        }
      })
    }
    const announced = this.#announced
    this.#announced = false
    return announced
  }

  close(): void {
    this.#channel.close()
  }
}
