import { appendFileSync, mkdtempSync } from 'node:fs'
import path from 'node:path'
import type { Log } from '@/server/engine/log'
import { listRuns } from '@/server/store/logs'
import { closeStore, openStore } from '@/server/store/open'
import type { Store } from '@/server/store/store'
import { Chats } from '../support/chats'
import { scaledRun } from './corpus'
import { measuredCommand } from './measure'

export interface BedSize {
  readonly runs: number
  readonly calls: number
}

/** A data folder, and the inputs of one size. Each input is made when a case first asks for it. */
export class Bed {
  readonly #made = new Map<string, Promise<unknown>>()

  private constructor(
    readonly folder: string,
    readonly store: Store,
    readonly size: BedSize,
    readonly endpoint: string,
  ) {}

  static async open(parent: string, size: BedSize, endpoint: string): Promise<Bed> {
    const folder = mkdtempSync(path.join(parent, 'data-'))
    return new Bed(folder, await openStore(path.join(folder, 'pleat.db')), size, endpoint)
  }

  close(): Promise<void> {
    return closeStore(this.store)
  }

  at(...names: string[]): string {
    return path.join(this.folder, ...names)
  }

  once<T>(name: string, make: () => Promise<T>): Promise<T> {
    if (!this.#made.has(name)) this.#made.set(name, make())
    return this.#made.get(name) as Promise<T>
  }

  /** Runs a command that is not measured, and gives its output. */
  async pleat(...args: string[]): Promise<string> {
    return (await measuredCommand(this.folder, args)).stdout
  }

  /** A file of the runs. */
  file(change: (log: Log, number: number) => Log = (log) => log): Promise<string> {
    return this.once('file', async () => {
      const chats = new Chats()
      for (let run = 0; run < this.size.runs; run++) {
        const trajectory = change(scaledRun(chats, run, this.size.calls), run)
        appendFileSync(
          this.at('runs.jsonl'),
          `${JSON.stringify({ format: 'pleat', version: 1, trajectory })}\n`,
        )
      }
      return this.at('runs.jsonl')
    })
  }

  /** Of the runs, once they are imported, oldest first. */
  ids(): Promise<string[]> {
    return this.once('ids', async () => {
      await this.pleat('import', await this.file())
      return (await listRuns(this.store)).map(({ id }) => id).reverse()
    })
  }
}
