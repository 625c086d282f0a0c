import { ok } from '@/server/common/control'
import { outcomeSourceOf, type Header } from '@/server/engine/log'
import { warnOfUnknownRoles } from './chat/roles'
import { checkRun } from './check'
import { ImportAudit } from './audit/audit'
import { HeldOutcomes } from './audit/held'
import { CallPayers } from './copies'
import { causeOf, INTERNAL } from './failure'
import { withServerWork } from './hosted/server-work'
import type { Importer, ReadContext, SourceFile } from './importer'
import { excerpt } from './input/text'
import { withParsed } from './last-parsed'
import { OutcomeJoin } from './outcomes/join'
import { OutcomeFileTooLarge, verdictReader } from './outcomes/outcome-file'
import type { ReportedOutcomes } from './outcomes/verdict'
import { barrenPlaces, planFor, type PlannedLog } from './plan'
import { ReadProgress, type OnProgress } from './progress'
import type { Run } from './shared/run'
import { Warnings, type ImportWarning } from './warnings'

export { openPaths } from './input/disk'
export { openStored } from './input/file-set'

/**
 * A log gives `file`, then its runs and warnings, then `done` or `failed`. It can fail after some runs, each
 * of which is whole, unless it fails because much of it was not understood. Any other file gives one `skipped` or `failed`, unless it is an outcome file that was
 * joined to a run. Messages are sentences without the path.
 */
export type ReadOutcome =
  | {
      readonly kind: 'file'
      readonly file: SourceFile
      readonly companions: readonly SourceFile[]
      readonly format: string
    }
  | { readonly kind: 'run'; readonly run: Run; readonly file: SourceFile }
  | ImportWarning
  | { readonly kind: 'skipped'; readonly path: string; readonly reason: string }
  | { readonly kind: 'failed'; readonly path: string; readonly error: string }
  | { readonly kind: 'done'; readonly file: SourceFile }

export interface ReadOptions {
  readonly columns?: ReadContext['columns'] | undefined
  readonly onProgress?: OnProgress | undefined
  /** Has a call that several of the logs hold count in one of them. The store does that for the runs that it is given. */
  readonly marksCopies?: boolean
  /** The importer of a file that is known not to have changed, which spares its detection. */
  readonly importerOf?: ((file: SourceFile) => Importer | undefined) | undefined
  /** Takes the logs, to read them in its own order or elsewhere. Their outcomes are then not yielded. */
  readonly takeLogs?: (logs: readonly PlannedLog[], reader: PlannedLogReader) => Promise<void>
  /** Offered an outcome file that none of the logs took. True if it was of use. */
  readonly joinToStored?: (file: SourceFile, verdicts: ReportedOutcomes) => Promise<boolean>
}

export interface PlannedLogReader {
  /** If not, a log that asks nothing of its neighbours gives the same when it is read alone. */
  readonly hasOutcomeFiles: boolean
  /** `whole` has the files to read in the log's place: it, and stored ones that belong with it. */
  read(log: PlannedLog, whole?: PlannedLog): AsyncGenerator<ReadOutcome>
  /** Counts a log as done that is not read here. */
  pass(log: PlannedLog): void
}

interface Reading {
  readonly columns: ReadContext['columns']
  readonly progress: ReadProgress
  readonly join: OutcomeJoin
  readonly payers: CallPayers
}

/** Records where an outcome came from, but only for a log in its original format: an export may hold one set by hand. */
export const withSource = (header: Header, format: string): Header =>
  header.outcome && header.format === format ? { ...header, outcomeSource: outcomeSourceOf(header) } : header

async function* readLog(
  log: PlannedLog,
  { columns, progress, join, payers }: Reading,
  { file: head, companions } = log,
): AsyncGenerator<ReadOutcome> {
  const { file, importer } = log
  const warnings = new Warnings(file.path)
  const { warn } = warnings
  let runs = 0
  let error: string | undefined
  // An export of Pleat's own is held to its schema, and its branches hold on to its events as they are.
  const isOwn = importer.format === 'pleat'
  const audit = new ImportAudit(columns.messages)
  const source = head === file ? withParsed(file, progress.watch(file)) : head
  const held = new HeldOutcomes()
  let misreading: string | undefined
  yield { kind: 'file', file: head, companions, format: importer.format }
  try {
    for await (const read of importer.read(isOwn ? source : audit.watch(source), {
      warn,
      note: audit.note,
      columns,
      companions,
    })) {
      const run = isOwn ? read : { ...read, trajectory: withServerWork(read.trajectory) }
      const name = excerpt(run.trajectory.header.name, 80)
      const checked = isOwn ? ok(run) : checkRun(run, warn)
      if (!checked.ok) warn(`${INTERNAL} run, "${name}": ${checked.reason}. Please report it.`)
      warnOfUnknownRoles(run.trajectory, warn)
      const header = await join.apply(withSource(run.trajectory.header, importer.format), file, warn)
      yield* held.add(warnings.take())
      if (!checked.ok) continue
      runs++
      const trajectory = { ...payers.marked(run.trajectory, file.path), header }
      yield* held.add([{ kind: 'run', run: { ...run, trajectory }, file }], audit.reach(trajectory))
    }
    if (runs === 0) error = `It is in the ${importer.format} format, but holds no run.${warnings.firstCause}`
    else error = misreading = audit.verdict(importer.format)
  } catch (thrown) {
    error = causeOf(thrown)
  }
  yield* held.release(misreading)
  yield* warnings.finish()
  progress.finish(file)
  yield error === undefined ? { kind: 'done', file } : { kind: 'failed', path: file.path, error }
}

/** One log, as if no other file had come with it. */
export function readAlone(log: PlannedLog, columns: ReadContext['columns']): AsyncGenerator<ReadOutcome> {
  const progress = new ReadProgress([], undefined)
  return readLog(log, { columns, progress, join: new OutcomeJoin([]), payers: new CallPayers() })
}

/** Fails a file that the user named, and skips one that was only found. */
const notRead = ({ path, foundIn }: SourceFile, reason: string): ReadOutcome =>
  foundIn === undefined ? { kind: 'failed', path, error: reason } : { kind: 'skipped', path, reason }

/** For a file that no importer claims. Returns the outcomes that it holds, which then wait in `join`. */
async function* readOther(
  file: SourceFile,
  reason: string,
  join: OutcomeJoin,
): AsyncGenerator<ReadOutcome, ReportedOutcomes | undefined> {
  const warnings = new Warnings(file.path)
  try {
    const verdicts = await (await verdictReader(file))?.(warnings.warn)
    if (verdicts) join.add(file, verdicts)
    yield* verdicts ? warnings.finish() : [notRead(file, reason)]
    return verdicts
  } catch (error) {
    yield error instanceof OutcomeFileTooLarge
      ? notRead(file, error.message)
      : { kind: 'failed', path: file.path, error: causeOf(error) }
    return undefined
  }
}

const DOUBTED =
  'Nothing but a number ties this table to the runs. If it holds their outcomes, import it by its name.'

const unmatched = (orStored: boolean): string =>
  `It holds outcomes, but none is for the task of a run that ${orStored ? 'is stored or ' : ''}was read with it.`

/** Turns files, folders and archives into valid runs, one at a time. A bad file never stops the others. */
export async function* readSources(
  files: AsyncIterable<SourceFile> | Iterable<SourceFile>,
  options: ReadOptions = {},
): AsyncGenerator<ReadOutcome> {
  const plan = await planFor(files, options.columns?.messages, options.importerOf)
  const logs = plan.filter((entry) => entry.kind === 'log')
  const logFiles = logs.map(({ file }) => file)
  const join = new OutcomeJoin(logFiles)
  const outcomeFiles = new Map<SourceFile, ReportedOutcomes>()
  for (const entry of plan) {
    const { file } = entry
    if (entry.kind === 'damaged') yield { kind: 'failed', path: file.path, error: entry.reason }
    const verdicts = entry.kind === 'other' && (yield* readOther(file, entry.reason, join))
    if (verdicts) outcomeFiles.set(file, verdicts)
  }

  const progress = new ReadProgress(logFiles, options.onProgress)
  const { columns = {}, takeLogs, joinToStored } = options
  const payers = await CallPayers.among(options.marksCopies ? logs : [])
  const reader: PlannedLogReader = {
    hasOutcomeFiles: outcomeFiles.size > 0,
    read: (log, whole) => readLog(log, { columns, progress, join, payers }, whole),
    pass: ({ file }) => progress.finish(file),
  }
  if (takeLogs) await takeLogs(logs, reader)
  else for (const log of logs) yield* reader.read(log)

  const barren = new Map(barrenPlaces(plan).map((place) => [place.path, place]))
  const withoutLogs = new Set(barren.keys())
  for (const [file, verdicts] of outcomeFiles) {
    if (join.isUsed(file)) continue
    // An outcome file that was found among logs applies only to them, and not to stored runs.
    const isAlone = file.foundIn === undefined || withoutLogs.has(file.foundIn)
    if (isAlone && (await joinToStored?.(file, verdicts))) barren.delete(file.foundIn ?? '')
    else
      yield notRead(file, join.isDoubted(file) ? DOUBTED : unmatched(isAlone && joinToStored !== undefined))
  }
  for (const place of barren.values()) yield { kind: 'failed', ...place }
}
