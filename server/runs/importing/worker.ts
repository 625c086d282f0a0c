import { must } from '@/server/common/control'
import type { Neighbours, SourceFile } from '@/server/formats/importer'
import { bytesInMemory } from '@/server/formats/input/bytes'
import { sourceFile } from '@/server/formats/input/source-file'
import { readAlone } from '@/server/formats/read'
import { IMPORTERS } from '@/server/formats/registry'
import { packSource } from '@/server/store/sources'
import { RunWarnings } from '../run-warnings'
import { isBare } from './bare'
import { packRun, type PackedRun } from './packed-run'
import type { LogInMemory, PackedReading, PackTask, ReadTask } from './threads'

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
  const neighbours: Neighbours = { file: () => look(undefined), under: () => look([]), beside: () => look([]) }
  const opened = files.map(
    ({ path, foundIn, bytes }): SourceFile => sourceFile({ path, ...bytesInMemory(bytes) }, { neighbours, foundIn }),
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
