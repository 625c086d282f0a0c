import type { SourceFile, SourceRecord } from './importer'
import { MB } from './input/limits'

/*
 * A file that is one large document is parsed whole to tell its format. Its reading often comes next, and is spared a
 * second parse. Only the last such file is held, and not for long.
 */
const LEAST_BYTES = 4 * MB
const HELD_MS = 5000

let last: { readonly file: SourceFile; readonly records: readonly SourceRecord[] } | undefined
let release: NodeJS.Timeout | undefined

/** Takes all of a file's records, which gave no warning. */
export function holdParsed(file: SourceFile, records: readonly SourceRecord[]): void {
  if (file.size < LEAST_BYTES) return
  last = { file, records }
  clearTimeout(release)
  release = setTimeout(() => (last = undefined), HELD_MS).unref()
}

/** `view` reads the same bytes as `file`. The result gives the records that are held, the first time that it is asked. */
export function withParsed(file: SourceFile, view: SourceFile): SourceFile {
  if (last?.file !== file) return view
  return {
    ...view,
    async *records(warn) {
      const held = last?.file === file ? last.records : undefined
      if (held) last = undefined
      yield* held ?? view.records(warn)
    },
  }
}
