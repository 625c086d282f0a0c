import { sum } from 'd3-array'
import pLimit from 'p-limit'
import { must } from '@/server/common/control'
import type { PriceEntry } from '@/server/engine/analysis'
import type { Log } from '@/server/engine/log'
import type { Neighbours, SourceFile } from '@/server/formats/importer'
import { bytesInMemory } from '@/server/formats/input/bytes'
import { isCompressed } from '@/server/formats/input/compression'
import { readInto } from '@/server/formats/input/disk'
import { isParquet } from '@/server/formats/input/parquet'
import { sourceFile } from '@/server/formats/input/source-file'
import { isZip } from '@/server/formats/input/zip'
import { readAlone } from '@/server/formats/read'
import { IMPORTERS } from '@/server/formats/registry'
import { STRIDE } from '@/server/store/source-chunks'
import { packSource } from '@/server/store/sources'
import { identityOf } from '../identity'
import { RunWarnings } from '../run-warnings'
import { isBare } from './bare'
import { packAnalysis } from './packed-analysis'
import { joinHalves, packRecord, type PackedAnalysis, type PackedRun } from './packed-run'
import type { AnalysisTask, HandedFile, HandedLog, PackedReading, PackTask, ReadTask } from './threads'

async function packRun(
  log: Log,
  warnings: readonly string[],
  prices: readonly PriceEntry[],
): Promise<PackedRun> {
  const { trajectory, ...identity } = identityOf(log, warnings)
  return {
    identity,
    log: joinHalves(await packRecord(trajectory, warnings), packAnalysis(trajectory, prices)),
  }
}

/** The files of the log in hand. A new buffer for each would keep the collector and the kernel busy. */
let room = new Uint8Array()

/** Nothing if one has gone or shrunk since it was listed, or may unpack to far more than its size. */
function contentsOf(files: readonly HandedFile[]): Uint8Array[] | undefined {
  const total = sum(files, ({ size }) => size)
  if (room.length < total) room = new Uint8Array(2 * total)
  const contents = []
  let end = 0
  for (const { content, size } of files) {
    const bytes = typeof content === 'string' ? room.subarray(end, (end += size)) : content
    const isWhole = typeof content === 'string' ? readInto(bytes, content) : bytes.length === size
    if (!isWhole || isCompressed(bytes) || isZip(bytes) || isParquet(bytes)) return undefined
    contents.push(bytes)
  }
  return contents
}

/** Nothing if it needs more than its own files, or holds a run that cannot be stored in a batch. */
async function readLog(
  { format, files }: HandedLog,
  { columns, prices }: ReadTask,
): Promise<PackedReading | undefined> {
  let hasLookedAround = false
  const look = async <Found>(found: Found): Promise<Found> => {
    hasLookedAround = true
    return found
  }
  const neighbours: Neighbours = {
    file: () => look(undefined),
    under: () => look([]),
    beside: () => look([]),
  }
  const contents = contentsOf(files)
  if (!contents) return undefined
  const opened = files.map(({ path, foundIn }, index): SourceFile =>
    sourceFile({ path, ...bytesInMemory(must(contents[index]), STRIDE) }, { neighbours, foundIn }),
  )
  const importer = must(IMPORTERS.find((each) => each.format === format))
  const log = { kind: 'log', importer, file: must(opened[0]), companions: opened.slice(1) } as const
  const warnings = new RunWarnings()
  const outcomes: PackedReading['outcomes'] = []
  for await (const outcome of readAlone(log, columns)) {
    if (hasLookedAround || (outcome.kind === 'run' && !isBare(outcome.run))) return undefined
    warnings.note(outcome)
    if (outcome.kind === 'run')
      outcomes.push({ kind: 'packed', run: await packRun(outcome.run.trajectory, warnings.take(), prices) })
    else if (outcome.kind === 'warning' || outcome.kind === 'failed') outcomes.push(outcome)
  }
  return { outcomes, sources: await Promise.all(opened.map(packSource)) }
}

/** A thread is sent several tasks at once, and works on one log at a time, which `room` relies on. */
const inTurn = pLimit(1)

export const read = (task: ReadTask): Promise<(PackedReading | undefined)[]> =>
  inTurn.map(task.logs, (log) => readLog(log, task))

export const pack = ({ runs, prices }: PackTask): Promise<PackedRun[]> =>
  inTurn.map(runs, ({ log, warnings }) => packRun(log, warnings, prices))

export const analyse = ({ log, prices }: AnalysisTask): PackedAnalysis => packAnalysis(log, prices)
