import { UserError } from '@/server/common/control'
import { isRecord, type JsonRecord } from '../chat/json'
import { readRuns, type RowContext } from '../chat/runs'
import type { Importer, SourceFile, SourceRecord } from '../importer'
import { byLine } from '../threads/by-line'
import { stemOf } from '../threads/naming'
import { finishRun, type Producer } from './finish'
import { Transcript } from './transcript'

/** Gives the function that writes each line of one file to a transcript. It may keep state between lines. */
export type LineMapping = (to: Transcript) => (line: JsonRecord) => void

interface LineFormat extends Producer {
  readonly map: LineMapping
  /** The files of the session's sub-agents, which are mapped in the same way. So are those that `ties` brings. */
  readonly subagents?: (file: SourceFile) => Promise<SourceFile[]>
  /** What the parent's log calls the sub-agent in a file. The default is the file's name. */
  readonly keyOf?: (file: SourceFile) => string
}

/** For a producer that appends a line for each event of a session. A watched log is read on from where it was left. */
export function lineImporter({ map, subagents, keyOf, ...producer }: LineFormat): Omit<Importer, 'detect'> {
  return {
    format: producer.format,
    ...(subagents && { companions: subagents }),
    ...byLine((file) => {
      const main = new Transcript()
      return {
        add: map(main),
        companion: (other) => map(main.lane(keyOf?.(other) ?? stemOf(other.path))),
        finish: (writer) => finishRun(main, producer, stemOf(file.path), writer),
      }
    }, subagents),
  }
}

interface DocumentFormat extends Producer {
  readonly map: (document: JsonRecord, to: Transcript, place: RowContext) => void
  /** Makes the documents, where a file's records are not those already. */
  readonly gather?: (records: AsyncIterable<SourceRecord>, file: SourceFile) => AsyncIterable<SourceRecord>
}

/** For a producer that writes a session as one object. A file may hold any number of them. */
export function documentImporter({
  map,
  gather = (records) => records,
  ...producer
}: DocumentFormat): Omit<Importer, 'detect'> {
  return {
    format: producer.format,
    read: (file, context) =>
      readRuns(
        file,
        context,
        (document, place) => {
          if (!isRecord(document)) throw new UserError('it is not an object.')
          const main = new Transcript()
          map(document, main, place)
          main.catchUp(Infinity)
          return [finishRun(main, producer, place.name).trajectory]
        },
        gather(file.records(context.warn), file),
      ),
  }
}

/** A detector for formats in which one telling record is enough. */
export const anyRecord =
  (tells: (value: JsonRecord) => boolean): Importer['detect'] =>
  ({ values }) =>
    values.some((value) => isRecord(value) && tells(value))
