import { UserError } from '@/server/common/control'
import type { Importer, LineReader, ReadContext, SourceFile, SourceRecord } from '../importer'
import type { Run } from '../shared/run'

/** Follows a log whose importer has only `read`, by giving it all the records again. They are parsed only once. */
export function rereading(importer: Importer, file: SourceFile, context: ReadContext): LineReader {
  const held: SourceRecord[] = []
  const refuse = (): never => {
    throw new UserError('It is not read as lines of JSON.')
  }
  const lines: SourceFile = {
    ...file,
    raw: refuse,
    bytes: refuse,
    async *records() {
      yield* held
    },
  }
  return {
    add: (value, line) => void held.push({ value, line }),
    async finish() {
      let only: Run | undefined
      for await (const run of importer.read(lines, context)) {
        if (only) throw new UserError('It holds several runs.')
        only = run
      }
      return only ?? refuse()
    },
  }
}
