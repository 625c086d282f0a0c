import type { SourceFile } from '../importer'
import type { Chunks } from './bytes'
import { decompress } from './compression'
import { LIMITS } from './limits'

/** Measuring stops after `LIMITS.unpackedBytes` if the data has expanded less than this many times so far. */
const ORDINARY_RATIO = 100

/**
 * Refuses a compressed file that unpacks to too much, before any of it is parsed or written out. Unpacking alone takes
 * about a second for a gigabyte, and parsing can take an hour.
 */
export async function checkUnpackedSize(file: SourceFile): Promise<void> {
  // `unpacked` counts what comes out of every layer, and `content` only the last.
  let [read, unpacked, content] = [0, 0, 0]
  async function* counted(): Chunks {
    for await (const chunk of file.raw()) {
      read += chunk.length
      yield chunk
    }
  }
  const count = (bytes: number): void => file.expansion.check((unpacked += bytes))
  try {
    for await (const chunk of decompress(counted(), count, { sizeOnly: true })) {
      content += chunk.length
      if (content > LIMITS.unpackedBytes && content < read * ORDINARY_RATIO) return
    }
  } catch {
    // Any other fault is reported by the reader, after the records that come before it.
    file.expansion.check(unpacked)
  }
}
