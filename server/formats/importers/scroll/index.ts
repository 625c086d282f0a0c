import type { JsonRecord } from '../../chat/json'
import type { Importer, SourceFile } from '../../importer'
import { headOf } from '../../input/source-file'
import { isSqlite, walOf } from '../../store/snapshot'
import { stemOf } from '../../threads/naming'
import { isCallLine, isSystemLine, readCalls } from './calls'
import { readHistory } from './history'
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

const isDatabase = async (file: SourceFile): Promise<boolean> => isSqlite(await headOf(file, 16))

/** Every run has the same file names, so its folder names it. */
const nameOf = (file: SourceFile): string =>
  (stemOf(file.path) === 'call_messages' && file.path.split('/').at(-2)) || stemOf(file.path)

/** The runs of Scroll's reference implementation, and the history databases of Scroll and QwenPaw. */
export const scroll: Importer = {
  format: 'scroll',
  detect: ({ tables, values }) =>
    tables?.includes('conversation_history.blocks') ||
    values.some(isTrajectory) ||
    (values.some(isSystemLine) && values.some(isCallLine)),
  async companions(file) {
    if (await isDatabase(file)) return [await walOf(file)].filter((wal) => wal !== undefined)
    const beside = isTrajectory(await firstValue(file)) ? undefined : await trajectoryBeside(file)
    return beside ? [beside.file] : []
  },
  async *read(file, { warn, note }) {
    if (await isDatabase(file)) {
      for (const trajectory of await readHistory(file, note)) yield { trajectory }
    } else if (isTrajectory(await firstValue(file))) {
      for await (const { value, line } of file.records(warn)) {
        if (isTrajectory(value)) yield { trajectory: readTrajectory(value, nameOf(file)) }
        else warn('Skipped a record that is not a trajectory.', line)
      }
    } else {
      const beside = await trajectoryBeside(file)
      yield { trajectory: withSeqs(await readCalls(file.records(warn), beside?.value, nameOf(file), warn)) }
    }
  },
}
