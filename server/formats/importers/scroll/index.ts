import type { JsonRecord } from '../../chat/json'
import type { Importer, SourceFile } from '../../importer'
import { stemOf } from '../../threads/naming'
import { isCallLine, isSystemLine, readCalls } from './calls'
import { isHistory, readHistory, scrollStore } from './history'
import { withSeqs } from './seqs'
import { isTrajectory, readTrajectory } from './trajectory'

async function firstValue(file: SourceFile | undefined): Promise<unknown> {
  for await (const { value } of file?.records() ?? []) return value
  return undefined
}

async function trajectoryBeside(
  file: SourceFile,
): Promise<{ file: SourceFile; value: JsonRecord } | undefined> {
  const beside = await file.neighbours.file('trajectory.json')
  const value = await firstValue(beside)
  return beside && isTrajectory(value) ? { file: beside, value } : undefined
}

/** Every run has the same file names, so its folder names it. */
const nameOf = (file: SourceFile): string =>
  (stemOf(file.path) === 'call_messages' && file.path.split('/').at(-2)) || stemOf(file.path)

/**
 * The runs of Scroll's reference implementation, and the history databases of Scroll and QwenPaw.
 * `terminated: success` says only that an answer was handed in, so it is the exit reason and no outcome.
 */
export const scroll: Importer = {
  format: 'scroll',
  detect: ({ values }) =>
    values.some(isHistory) ||
    values.some(isTrajectory) ||
    (values.some(isSystemLine) && values.some(isCallLine)),
  store: scrollStore,
  async companions(file) {
    const first = await firstValue(file)
    const beside = isHistory(first) || isTrajectory(first) ? undefined : await trajectoryBeside(file)
    return beside ? [beside.file] : []
  },
  async *read(file, { warn }) {
    const first = await firstValue(file)
    if (isHistory(first) || isTrajectory(first)) {
      for await (const { value, line } of file.records(warn)) {
        if (isHistory(value)) yield { trajectory: readHistory(value) }
        else if (isTrajectory(value)) yield { trajectory: readTrajectory(value, nameOf(file)) }
        else warn('Skipped a record that is not a trajectory.', line)
      }
    } else {
      const beside = await trajectoryBeside(file)
      yield { trajectory: withSeqs(await readCalls(file.records(warn), beside?.value, nameOf(file), warn)) }
    }
  },
}
