import { must } from '@/server/common/control'
import { LogMemo, sharingWith, type Log } from '@/server/engine/log'
import { ImportAudit } from '../audit/audit'
import { warnOfUnknownRoles } from '../chat/roles'
import { detect, SAMPLE_RECORDS } from '../detect'
import { withServerWork } from '../hosted/server-work'
import type { Importer, LineReader, SourceFile, Warn } from '../importer'
import { withSource } from '../read'
import { byName } from '../threads/naming'
import { warnAbout } from '../threads/records'
import { ThreadWriter } from '../threads/write'
import { Warnings, type ImportWarning } from '../warnings'
import { FileTail, type FileGrowth, type LineWarning, type TakeLine } from './file-tail'
import { rereading } from './rereading'

/** What one reading of all the files would give now. */
export interface FollowedReading {
  readonly log: Log
  readonly warnings: readonly ImportWarning[]
}

/** A draft takes in changes to so many of the last messages and calls. */
const REACH = 128

interface Companion {
  readonly tail: FileTail
  readonly take: TakeLine | undefined
}

/** A log and its companions, each read on from where it was left. */
export class FollowedFiles {
  readonly #own: FileTail
  #companions = new Map<string, Companion>()
  readonly #audit = new ImportAudit(undefined)
  readonly #memo = new LogMemo(true)
  #reader: LineReader | undefined
  /** False if the importer is given all the lines again each time. */
  hasDrafts = false
  #writer: ThreadWriter | undefined
  /** That of the last `reading`. */
  #log: Log | undefined
  /** Where the importer's warnings go. Those of `finish` are given anew each time. */
  #warn: Warn

  constructor(
    readonly importer: Importer,
    readonly path: string,
  ) {
    this.#own = new FileTail(path)
    this.#warn = this.#own.warn
  }

  /** The log's own, and then its companions' in the importer's order. */
  get tails(): FileTail[] {
    return [this.#own, ...[...this.#companions.values()].map(({ tail }) => tail)]
  }

  has(path: string): boolean {
    return path === this.path || this.#companions.has(path)
  }

  /** Takes the log and all its companions. False if one that it had is not among them. */
  async list(file: SourceFile, companions: readonly SourceFile[]): Promise<boolean> {
    const { importer } = this
    const context = { warn: (...warning: LineWarning) => this.#warn(...warning), columns: {}, companions }
    const isFirst = this.#reader === undefined
    const own = this.#reader ?? (await importer.follow?.(file, context))
    const needsOrder = own?.companion !== undefined && own.isSpent === undefined && companions.length > 0
    if (needsOrder && this.#reader) return false
    this.#reader = own && !needsOrder ? own : rereading(importer, file, context)
    if (isFirst) this.hasDrafts = this.#reader === own
    const before = this.#companions
    this.#companions = new Map()
    for (const companion of companions) {
      const tail = new FileTail(companion.path)
      const known = before.get(companion.path)
      const take = known ? undefined : this.#reader.companion?.(companion, warnAbout(companion, tail.warn))
      this.#companions.set(companion.path, known ?? { tail, take })
    }
    return [...before.keys()].every((path) => this.#companions.has(path))
  }

  /** Of some of the listed files, those that have changed since they were read. */
  changedAmong(files: readonly SourceFile[]): SourceFile[] {
    return files.filter((file) => !(this.#companions.get(file.path)?.tail ?? this.#own).isUpToDate(file))
  }

  /** Reads on in the files that have changed. Nothing if the log must be read from its start, and this is of no more use. */
  async readOn(files: readonly SourceFile[]): Promise<FileGrowth[] | undefined> {
    const reader = this.#reader
    if (!reader) return undefined
    const isOwn = ({ path }: SourceFile): boolean => path === this.path
    const growths = []
    for (const file of [...files.filter(isOwn), ...byName(files.filter((each) => !isOwn(each)))]) {
      const growth = await this.#readFile(reader, file)
      if (!growth) return undefined
      growths.push(growth)
    }
    return growths
  }

  /** The log in the lines that were read. Nothing if it is a case for an import, and this is of no more use. */
  async reading(): Promise<FollowedReading | undefined> {
    this.#writer = new ThreadWriter(REACH)
    const closing: LineWarning[] = []
    const warn: Warn = (...warning) => void closing.push(warning)
    const read = await this.#finish(warn)
    if (!read) return undefined
    warnOfUnknownRoles(read, warn)
    const { log, fresh } = sharingWith(this.#log, read)
    this.#log = log
    this.#audit.reachAgain(log, fresh)
    return this.#audit.verdict(this.importer.format)
      ? undefined
      : { log, warnings: this.#warningsWith(closing) }
  }

  /**
   * The same log at the cost of its last steps, after a `reading` and if it `hasDrafts`. It is valid, but it is not
   * audited, and lacks what new lines have changed in much earlier steps.
   */
  draft(): Promise<Log | undefined> {
    return this.#finish(() => undefined)
  }

  async #finish(warn: Warn): Promise<Log | undefined> {
    const reader = must(this.#reader)
    this.#warn = warn
    const { trajectory, ...work } = await reader.finish(this.#writer)
    this.#warn = this.#own.warn
    if (reader.isSpent || Object.keys(work).length > 0) return undefined
    const log = withServerWork(trajectory, this.#memo)
    return { ...log, header: withSource(log.header, this.importer.format) }
  }

  async #readFile(reader: LineReader, file: SourceFile): Promise<FileGrowth | undefined> {
    const companion = this.#companions.get(file.path)
    if (!companion) {
      if (this.#log && !(await this.#isSameFormat(file))) return undefined
      return this.#own.readOn(file, (value, line) => {
        this.#audit.note(value)
        return reader.add(value, line)
      })
    }
    // An importer that reads a companion by itself would not see what it gains.
    if (!companion.take && this.#log && !reader.companion) return undefined
    return companion.tail.readOn(file, companion.take, (warn) => warnAbout(file, warn))
  }

  /** A file is known by its first records, so another importer may claim it until it has all of those. */
  async #isSameFormat(file: SourceFile): Promise<boolean> {
    if (this.#own.lines >= SAMPLE_RECORDS) return true
    const found = await detect(file)
    return found.kind === 'log' && found.importer === this.importer
  }

  #warningsWith(closing: readonly LineWarning[]): ImportWarning[] {
    const warnings = new Warnings(this.path)
    const companions = byName(this.tails.slice(1).filter((tail) => tail.warnings.length > 0))
    for (const warning of [...[this.#own, ...companions].flatMap((tail) => tail.warnings), ...closing])
      warnings.warn(...warning)
    return warnings.take()
  }
}
