import { relative, resolve } from 'node:path'
import { Readable } from 'node:stream'
import { sum } from 'd3-array'
import { must } from '@/server/common/control'
import { isSameValue, type Header } from '@/server/engine/log'
import type { FileGrowth } from '@/server/formats/follow/file-tail'
import { FollowedFiles, type FollowedReading } from '@/server/formats/follow/followed-files'
import type { SourceFile, Ties } from '@/server/formats/importer'
import { withForwardSlashes } from '@/server/formats/input/source-file'
import type { PlannedLog } from '@/server/formats/plan'
import { tiesOf } from '@/server/formats/ties'
import { appendSource, grownSource } from '@/server/store/append'
import { identitiesOf, runsReadFrom } from '@/server/store/identities'
import { readRunVersions } from '@/server/store/run-versions'
import { keepSource } from '@/server/store/sources'
import type { Store, Transaction } from '@/server/store/store'
import { continuesAll, printFrom } from '../file-prints'
import { runSourceOf, type RunSource } from '../identity'
import { keepable } from '../purged/incoming'
import { importerVersion, type ImportSettings } from '../refresh/versions'
import { reunite } from '../reunite'
import { RunFile } from '../run-file'
import { RunWarnings } from '../run-warnings'
import { placeOf } from '../same-run'
import type { Stored } from '../store-run'
import { GrowingRun } from './growing-run'

/** A log whose later lines change one of these may be another run, which is for an import to decide. */
const NAMING = ['sourceId', 'task', 'benchmark', 'attempt'] as const

/** Of the runs that were read from one path, only the latest are looked at. */
const MOST_VERSIONS = 4

const namingOf = (header: Header): string => JSON.stringify(NAMING.map((field) => header[field]))

function warningsOf(reading: FollowedReading): string[] {
  const warnings = new RunWarnings()
  for (const warning of reading.warnings) warnings.note(warning)
  return warnings.take()
}

/** The runs that this version of the importer read from the file's path, and that can grow in place. */
export async function runsAt(store: Store, { file, importer }: PlannedLog): Promise<GrowingRun[]> {
  // A folder that is watched by its full path was first imported by the path that the user typed.
  const paths = [file.path, withForwardSlashes(relative('.', file.path))]
  const runs = []
  for (const id of (
    await runsReadFrom(
      store,
      paths.map((path) => ({ path, sha256: '' })),
    )
  ).slice(-MOST_VERSIONS)) {
    const versions = await readRunVersions(store, id)
    const isCurrent =
      versions?.importer === importer.format &&
      versions.importerVersion === importerVersion(importer.format) &&
      Object.keys(versions.columns ?? {}).length === 0
    const run = isCurrent && (await GrowingRun.of(store, id))
    if (run) runs.push(run)
  }
  return runs
}

/** A stored run, with its files open at the place up to which it holds them. */
export class FollowedLog {
  /** By path. */
  readonly #sourceIds = new Map<string, string>()

  private constructor(
    readonly files: FollowedFiles,
    readonly run: GrowingRun,
    private readonly naming: string,
    private readonly ties: Ties | undefined,
  ) {}

  /**
   * Reads a log whole and stores it, if it is among `runs` and is the one run of some files that have only been added to since they were
   * imported. Any other is left to an import.
   */
  static async begin(
    store: Store,
    planned: PlannedLog,
    runs: readonly GrowingRun[],
  ): Promise<[FollowedLog, Stored] | undefined> {
    const { file, companions, importer } = planned
    const { log: whole, ties, relatives, parts } = await reunite(store, planned)
    const isAllHere = whole.file === file && whole.companions.every((other) => companions.includes(other))
    if (!isAllHere || parts.length > 0) return undefined

    const all = [file, ...companions]
    const files = new FollowedFiles(importer, file.path)
    const reading =
      (await files.list(file, companions)) && (await files.readOn(all)) && (await files.reading())
    if (!reading) return undefined
    const settings: ImportSettings = { importer: importer.format, columns: {} }
    const runFile = new RunFile(all, { settings, relatives })
    const warnings = warningsOf(reading)
    const match = await runFile.match(store, runFile.identify(reading.log, warnings))
    const run = runs.find(({ runId }) => runId === match?.runId)
    const [identity] = run && match?.relation !== 'shorter' ? await identitiesOf(store, [run.runId]) : []
    if (!run || !identity || !(await continuesAll(all, runSourceOf(identity).files ?? []))) return undefined
    const sourceIds = await runFile.sourceIds(store, run.runId)
    if (sourceIds.length < all.length) return undefined

    const followed = new FollowedLog(files, run, namingOf(reading.log.header), await tiesOf(importer, file))
    all.forEach(({ path }, index) => followed.#sourceIds.set(path, must(sourceIds[index])))
    const source = followed.#source
    const stored = await run.extend(store, { log: reading.log, warnings, source, settings, sourceIds, ties })
    return stored && [followed, stored]
  }

  /** The bytes of its files. */
  get size(): number {
    return sum(this.files.tails, ({ size }) => size)
  }

  get #source(): RunSource {
    const { path, tails } = this.files
    const files = tails.map(({ path, size, sha256 }) => printFrom(path, size, sha256))
    return { place: placeOf(resolve(path)), row: 0, files }
  }

  /** Where a log names its parts, a new one may be a stored run, which an import joins to it. */
  async #namesNewParts(changed: readonly SourceFile[]): Promise<boolean> {
    const own = changed.find(({ path }) => path === this.files.path)
    if (!own || !this.ties?.children) return false
    return !isSameValue(this.ties, await tiesOf(this.files.importer, own))
  }

  /**
   * Stores what some of the files have gained. With `isLong`, the run's figures may be left behind. Nothing if the log
   * must be imported, and this is of no more use.
   */
  async step(store: Store, changed: readonly SourceFile[], isLong: boolean): Promise<Stored | undefined> {
    const { files, run } = this
    const growths = await files.readOn(changed)
    if (!growths) return undefined
    const isDraft = isLong && files.hasDrafts
    const reading = isDraft ? undefined : await files.reading()
    const log = isDraft ? await files.draft() : reading?.log
    if (!log || namingOf(log.header) !== this.naming) return undefined
    if (!(await mayKeep(store, growths)) || (await this.#namesNewParts(changed))) return undefined
    const grown = growths.flatMap(({ tail: { path, size, sha256 }, bytes }) => {
      const baseId = this.#sourceIds.get(path)
      return baseId === undefined ? [] : grownSource({ baseId, path, size, sha256, bytes })
    })
    const added = []
    for (const file of changed.filter(({ path }) => !this.#sourceIds.has(path)))
      added.push({ path: file.path, id: await keepSource(store, file) })
    for (const { path, id } of [...grown, ...added]) this.#sourceIds.set(path, id)
    const growth = {
      log,
      source: this.#source,
      sourceIds: added.length > 0 ? added.map(({ id }) => id) : undefined,
      async also(tx: Transaction) {
        for (const source of grown) await appendSource(store, tx, run.runId, source)
      },
    }
    return reading
      ? run.extend(store, { ...growth, warnings: warningsOf(reading) })
      : run.append(store, growth)
  }
}

async function mayKeep(store: Store, growths: readonly FileGrowth[]): Promise<boolean> {
  const pieces = growths.map(({ tail, lines }) => ({
    path: tail.path,
    size: lines.length,
    raw: (start?: number, end?: number) => Readable.from([lines.subarray(start, end)]),
  }))
  return (await keepable(store, pieces)).length === pieces.length
}
