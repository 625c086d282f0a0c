import { must } from '@/server/common/control'
import type { PriceEntry } from '@/server/engine/analysis'
import type { Log } from '@/server/engine/log'
import type { Neighbours, SourceFile } from '@/server/formats/importer'
import { bytesInMemory } from '@/server/formats/input/bytes'
import { sourceFile } from '@/server/formats/input/source-file'
import { readAlone } from '@/server/formats/read'
import { IMPORTERS } from '@/server/formats/registry'
import { packSource } from '@/server/store/sources'
import { identityOf } from '../identity'
import { RunWarnings } from '../run-warnings'
import { isBare } from './bare'
import { packAnalysis } from './packed-analysis'
import { joinHalves, packRecord, type PackedAnalysis, type PackedRun } from './packed-run'
import type { AnalysisTask, LogInMemory, PackedReading, PackTask, ReadTask } from './threads'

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

/** Nothing if it needs more than its own files, or holds a run that cannot be stored in a batch. */
async function readLog(
  { format, files }: LogInMemory,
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
  const opened = files.map(({ path, foundIn, bytes }): SourceFile =>
    sourceFile({ path, ...bytesInMemory(bytes) }, { neighbours, foundIn }),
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

export async function read(task: ReadTask): Promise<(PackedReading | undefined)[]> {
  const readings = []
  for (const log of task.logs) readings.push(await readLog(log, task))
  return readings
}

export async function pack({ runs, prices }: PackTask): Promise<PackedRun[]> {
  const packed = []
  for (const { log, warnings } of runs) packed.push(await packRun(log, warnings, prices))
  return packed
}

export const analyse = ({ log, prices }: AnalysisTask): PackedAnalysis => packAnalysis(log, prices)
