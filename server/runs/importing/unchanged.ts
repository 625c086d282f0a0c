import { hash as digest } from 'node:crypto'
import { resolve } from 'node:path'
import type { Importer, SourceFile } from '@/server/formats/importer'
import type { PlannedLog } from '@/server/formats/plan'
import { IMPORTERS } from '@/server/formats/registry'
import { namesOfRuns, readingsAt, writeReadings, type FileReading } from '@/server/store/file-readings'
import type { Store } from '@/server/store/store'
import type { ColumnMapping } from '../columns'
import { CURRENT } from '../refresh/versions'

/** Some file systems keep times to two seconds, so a file that is as new as this could change and keep its stamp. */
const SETTLED_MS = 2000

const digestOf = (value: unknown): string => digest('sha256', JSON.stringify(value), 'base64url').slice(0, 22)

const placeOf = (file: SourceFile): string => digestOf(resolve(file.path))

/** A file that the user names is always read: outcomes may be taken from the files beside it. */
const isRemembered = ({ stamp, foundIn }: SourceFile): boolean => stamp !== undefined && foundIn !== undefined

/**
 * What earlier imports made of the files in some folders. A log is not read again while it and its companions have
 * their sizes and times, the importers and the columns are the same, and all of its runs are still stored.
 */
export class EarlierReadings {
  readonly #startedAt = Date.now()
  readonly #settings: string

  private constructor(
    private readonly store: Store,
    columns: ColumnMapping,
    private readonly readings: ReadonlyMap<string, FileReading>,
    private readonly names: ReadonlyMap<string, string>,
  ) {
    this.#settings = digestOf([columns, CURRENT.importers])
  }

  static async of(
    store: Store,
    files: readonly SourceFile[],
    columns: ColumnMapping,
  ): Promise<EarlierReadings> {
    const readings = await readingsAt(store, files.filter(isRemembered).map(placeOf))
    const names = await namesOfRuns(
      store,
      [...readings.values()].flatMap(({ runIds }) => runIds),
    )
    return new EarlierReadings(store, columns, readings, names)
  }

  #stampOf(files: readonly SourceFile[]): string {
    return digestOf([this.#settings, files.map(({ path, stamp }) => [resolve(path), stamp?.version])])
  }

  #readingOf(file: SourceFile): FileReading | undefined {
    return this.readings.size > 0 && isRemembered(file) ? this.readings.get(placeOf(file)) : undefined
  }

  wasRead(file: SourceFile): boolean {
    return this.#readingOf(file) !== undefined
  }

  /** That of a file which has not changed. */
  importerOf(file: SourceFile): Importer | undefined {
    const reading = this.#readingOf(file)
    if (!reading || reading.stamp !== this.#stampOf([file])) return undefined
    return IMPORTERS.find(({ format }) => format === reading.format)
  }

  /** Nothing if the log must be read. */
  runsOf({ file, companions }: PlannedLog): { id: string; name: string }[] | undefined {
    const reading = this.#readingOf(file)
    if (!reading || reading.wholeStamp !== this.#stampOf([file, ...companions])) return undefined
    const runs = reading.runIds.flatMap((id) => {
      const name = this.names.get(id)
      return name === undefined ? [] : [{ id, name }]
    })
    return runs.length === reading.runIds.length ? runs : undefined
  }

  /** Takes the logs that were read whole, each with the ids of its runs. */
  async remember(read: ReadonlyMap<PlannedLog, readonly string[]>): Promise<void> {
    const isSettled = ({ stamp }: SourceFile): boolean =>
      stamp !== undefined && Math.abs(this.#startedAt - stamp.modifiedAt) > SETTLED_MS
    // A companion, and a log that may still change, get a stamp that matches nothing. It only shows that they are not new.
    const readings = new Map<string, FileReading>()
    for (const [{ file, companions, importer }, runIds] of read) {
      if (!isRemembered(file)) continue
      const all = [file, ...companions]
      const known = { stamp: '', wholeStamp: '', format: importer.format, runIds: [] }
      for (const place of all.map(placeOf))
        if (!this.readings.has(place)) readings.set(place, { ...known, place })
      if (!all.every(isSettled)) continue
      const place = placeOf(file)
      readings.set(place, {
        ...known,
        place,
        stamp: this.#stampOf([file]),
        wholeStamp: this.#stampOf(all),
        runIds,
      })
    }
    await writeReadings(this.store, [...readings.values()])
  }
}
