import { isRecord } from '../chat/json'
import type { Importer, LineReader, ReadContext, SourceFile } from '../importer'
import { byName } from './naming'
import { companionObjects, NOT_AN_OBJECT, warnAbout } from './records'

/** The `read` and `follow` of a format whose producer only ever appends lines, and writes one run to a file. */
export function byLine(
  follow: (file: SourceFile, context: ReadContext) => LineReader | Promise<LineReader>,
  companionsOf?: Importer['companions'],
): Required<Pick<Importer, 'read' | 'follow'>> {
  return {
    follow,
    async *read(file, context) {
      const reader = await follow(file, context)
      for await (const { value, line } of file.records(context.warn)) {
        const adding = isRecord(value) ? reader.add(value, line) : context.warn(NOT_AN_OBJECT, line)
        if (adding) await adding
      }
      for (const companion of byName(context.companions ?? (await companionsOf?.(file)) ?? [])) {
        const add = reader.companion?.(companion, warnAbout(companion, context.warn))
        if (add)
          for await (const { value, line } of companionObjects(companion, context.warn)) add(value, line)
      }
      yield await reader.finish()
    },
  }
}
