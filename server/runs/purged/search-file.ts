import { must } from '@/server/common/control'
import type { SourceFile } from '@/server/formats/importer'
import { isParquet } from '@/server/formats/input/parquet'
import { headOf } from '@/server/formats/input/source-file'
import { isZip, openZip } from '@/server/formats/input/zip'
import { openStored } from '@/server/formats/read'
import type { Secret } from '@/server/redaction/shared/secret'
import type { StoredSource } from '@/server/store/sources'

type Sought = Pick<Secret, 'isIn' | 'reach'>

/**
 * It sees through gzip, Zstandard, zip, Parquet and the ASCII of UTF-16. A file that it cannot read to its end counts as a
 * holder.
 */
async function holds(file: SourceFile, secret: Sought): Promise<boolean> {
  if (secret.isIn(file.path)) return true
  try {
    const head = await headOf(file, 4)
    if (isZip(head)) {
      for (const member of await openZip(file)) if (await holds(member, secret)) return true
    }
    if (isParquet(head)) {
      for await (const { value } of file.records()) if (secret.isIn(JSON.stringify(value))) return true
    }
    const decoder = new TextDecoder()
    let tail = ''
    for await (const piece of file.bytes()) {
      const text = tail + decoder.decode(piece, { stream: true }).replaceAll('\0', '')
      if (secret.isIn(text)) return true
      tail = text.slice(-secret.reach)
    }
    return false
  } catch {
    return true
  }
}

export const isInFile = async (source: StoredSource, secret: Sought): Promise<boolean> =>
  secret.isIn(source.path) || holds(must(openStored([source])[0]), secret)
