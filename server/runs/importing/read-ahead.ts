import { sum } from 'd3-array'
import type { SourceFile } from '@/server/formats/importer'
import { collect } from '@/server/formats/input/bytes'
import { MB } from '@/server/formats/input/limits'
import type { PlannedLog } from '@/server/formats/plan'
import type { HandedFile, HandedLog, ImportThreads, PackedReading, ReadTask } from './threads'

/** A larger log is streamed by the import's own thread, so memory does not grow with a file's size. */
const LARGEST_LOG = 32 * MB
/** Small logs go to a thread together, up to this much. */
const TASK_BYTES = MB
const TASK_LOGS = 32
/** How much each thread may be ahead of the log that is being stored. */
const AHEAD_BYTES = 24 * MB
const AHEAD_LOGS = 200

const filesOf = ({ file, companions }: PlannedLog): SourceFile[] => [file, ...companions]

export const sizeOfLog = (log: PlannedLog): number => sum(filesOf(log), ({ size }) => size)

export const fitsInMemory = (log: PlannedLog): boolean => sizeOfLog(log) <= LARGEST_LOG

/** A file on disk is left for the thread to read. Any other is put in a buffer of its own, which can be handed over. */
async function handed(file: SourceFile): Promise<HandedFile> {
  const { path, foundIn, diskPath, size } = file
  return { path, foundIn, size, content: diskPath ?? new Uint8Array(await collect(file.raw())) }
}

async function handedLog(log: PlannedLog): Promise<HandedLog> {
  const files = []
  for (const file of filesOf(log)) files.push(await handed(file))
  return { format: log.importer.format, files }
}

/** Has threads read logs before their turn. Ask for each of them, in their order. */
export class ReadAhead {
  readonly #readings = new Map<PlannedLog, Promise<PackedReading | undefined>>()
  /** Formats of which a thread gave a log back. Their other logs are likely to need their neighbours too. */
  readonly #refusals = new Map<string, number>()
  #next = 0
  #bytes = 0

  constructor(
    private readonly threads: ImportThreads,
    private readonly logs: readonly PlannedLog[],
    private readonly settings: Omit<ReadTask, 'logs'>,
  ) {}

  /** Nothing for a log that the caller must read itself. */
  async take(log: PlannedLog): Promise<PackedReading | undefined> {
    await this.#fill()
    const reading = this.#readings.get(log)
    if (!reading) return undefined
    const result = await reading
    this.#readings.delete(log)
    this.#bytes -= sizeOfLog(log)
    const { format } = log.importer
    this.#refusals.set(format, result ? 0 : (this.#refusals.get(format) ?? 0) + 1)
    return result
  }

  async #fill(): Promise<void> {
    const { count } = this.threads
    while (
      this.#next < this.logs.length &&
      this.#bytes < count * AHEAD_BYTES &&
      this.#readings.size < count * AHEAD_LOGS
    ) {
      const task = new Map<PlannedLog, HandedLog>()
      for (
        let size = 0, log;
        size < TASK_BYTES && task.size < TASK_LOGS && (log = this.logs[this.#next]);
        this.#next++
      ) {
        if ((this.#refusals.get(log.importer.format) ?? 0) >= TASK_LOGS) continue
        // A file that cannot be read is reported in its turn.
        const held = await handedLog(log).catch(() => undefined)
        if (!held) continue
        task.set(log, held)
        size += sizeOfLog(log)
      }
      if (task.size > 0) this.#send(task)
    }
  }

  #send(task: ReadonlyMap<PlannedLog, HandedLog>): void {
    const readings = this.threads.read({ ...this.settings, logs: [...task.values()] })
    for (const [index, log] of [...task.keys()].entries()) {
      this.#readings.set(
        log,
        readings.then((all) => all[index]),
      )
      this.#bytes += sizeOfLog(log)
    }
  }
}
