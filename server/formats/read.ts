import type { Run } from '@/server/engine/run'
import { checkRun } from './check'
import { causeOf, INTERNAL } from './failure'
import type { ReadContext, SourceFile } from './importer'
import { excerpt } from './input/text'
import { OutcomeJoin } from './outcomes/join'
import { verdictReader } from './outcomes/outcome-file'
import { barrenPlaces, planFor, type PlannedLog } from './plan'
import { Progress, type OnProgress } from './progress'
import { Warnings, type Warning } from './warnings'

export { openPaths } from './input/disk'
export { openStored } from './input/file-set'

/**
 * A log gives `file`, then its runs and warnings, then `done` or `failed`. It can fail after some runs, each
 * of which is whole. Any other file gives one `skipped` or `failed`, unless it is an outcome file that was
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
  | Warning
  | { readonly kind: 'skipped'; readonly path: string; readonly reason: string }
  | { readonly kind: 'failed'; readonly path: string; readonly error: string }
  | { readonly kind: 'done'; readonly file: SourceFile }

export interface ReadOptions {
  readonly columns?: ReadContext['columns'] | undefined
  readonly onProgress?: OnProgress | undefined
}

interface Reading {
  readonly columns: ReadContext['columns']
  readonly progress: Progress
  readonly join: OutcomeJoin
}

async function* readLog(log: PlannedLog, { columns, progress, join }: Reading): AsyncGenerator<ReadOutcome> {
  const { file, companions, importer } = log
  const warnings = new Warnings(file.path)
  const { warn } = warnings
  let runs = 0
  let error: string | undefined
  yield { kind: 'file', file, companions, format: importer.format }
  try {
    for await (const run of importer.read(progress.watch(file), { warn, columns })) {
      const name = excerpt(run.trajectory.header.name, 80)
      const checked = checkRun(run, warn)
      if (!checked.ok) warn(`${INTERNAL} run, "${name}": ${checked.reason}. Please report it.`)
      const header = await join.apply(run.trajectory.header, file, warn)
      yield* warnings.take()
      if (!checked.ok) continue
      runs++
      yield { kind: 'run', run: { ...run, trajectory: { ...run.trajectory, header } }, file }
    }
    if (runs === 0) error = `It is in the ${importer.format} format, but holds no run.${warnings.firstCause}`
  } catch (thrown) {
    error = causeOf(thrown)
  }
  yield* warnings.finish()
  progress.finish(file)
  yield error === undefined ? { kind: 'done', file } : { kind: 'failed', path: file.path, error }
}

/** Fails a file that the user named, and skips one that was only found. */
const notRead = ({ path, foundIn }: SourceFile, reason: string): ReadOutcome =>
  foundIn === undefined ? { kind: 'failed', path, error: reason } : { kind: 'skipped', path, reason }

/** For a file that no importer claims. Returns whether it holds outcomes, which then wait in `join`. */
async function* readOther(
  file: SourceFile,
  reason: string,
  join: OutcomeJoin,
): AsyncGenerator<ReadOutcome, boolean> {
  const warnings = new Warnings(file.path)
  try {
    const verdicts = await (await verdictReader(file))?.(warnings.warn)
    if (verdicts) join.add(file, verdicts)
    yield* verdicts ? warnings.finish() : [notRead(file, reason)]
    return verdicts !== undefined
  } catch (error) {
    yield { kind: 'failed', path: file.path, error: causeOf(error) }
    return false
  }
}

/** Turns files, folders and archives into valid runs, one at a time. A bad file never stops the others. */
export async function* readSources(
  files: AsyncIterable<SourceFile> | Iterable<SourceFile>,
  options: ReadOptions = {},
): AsyncGenerator<ReadOutcome> {
  const plan = await planFor(files, options.columns?.messages)
  const logs = plan.filter((entry) => entry.kind === 'log')
  const logFiles = logs.map(({ file }) => file)
  const join = new OutcomeJoin(logFiles)
  const outcomeFiles: SourceFile[] = []
  for (const entry of plan) {
    const { file } = entry
    if (entry.kind === 'damaged') yield { kind: 'failed', path: file.path, error: entry.reason }
    if (entry.kind === 'other' && (yield* readOther(file, entry.reason, join))) outcomeFiles.push(file)
  }

  const progress = new Progress(logFiles, options.onProgress)
  for (const log of logs) yield* readLog(log, { columns: options.columns ?? {}, progress, join })

  for (const file of outcomeFiles.filter((outcomeFile) => !join.isUsed(outcomeFile))) {
    yield notRead(file, 'It holds outcomes, but none is for the task of a run that was read with it.')
  }
  for (const place of barrenPlaces(plan)) yield { kind: 'failed', ...place }
}
