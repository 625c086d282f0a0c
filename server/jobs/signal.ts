import { BroadcastChannel } from 'node:worker_threads'

const CHANNEL = 'pleat-jobs'

function broadcast(news: 'change' | 'progress'): void {
  const channel = new BroadcastChannel(CHANNEL)
  channel.postMessage(news)
  channel.close()
}

/** Tells the threads of this process to look at the job table now, since a job may have become ready or have ended. */
export const announceJobChange = (): void => broadcast('change')

/** Tells those in this process who follow a job that its row has news. It does not wake the queues. */
export const announceJobProgress = (): void => broadcast('progress')

/** A child process, or from within one, its parent. */
interface Peer {
  send?(news: string, done: () => void): unknown
  on(event: 'message', listener: (news: unknown) => void): unknown
}

/** Passes announcements to and from another process, until the function that it gives is called. */
export function relayJobNews(peer: Peer): () => void {
  let channel: BroadcastChannel | undefined = new BroadcastChannel(CHANNEL)
  // A peer that has ended needs no news. A channel does not hear itself, so none comes back.
  channel.onmessage = ({ data }) => void peer.send?.(String(data), () => undefined)
  peer.on('message', (news) => (news === 'change' || news === 'progress') && channel?.postMessage(news))
  return () => {
    channel?.close()
    channel = undefined
  }
}

/** Paces a loop that polls the job table. An announcement between two waits is not missed. */
export class JobChanges {
  readonly #channel = new BroadcastChannel(CHANNEL)
  #announced = false
  #wake: (() => void) | undefined

  constructor({ withProgress = true } = {}) {
    this.#channel.onmessage = ({ data }) => {
      if (data === 'progress' && !withProgress) return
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
