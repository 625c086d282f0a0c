import { brotliDecompressSync, gunzipSync } from 'node:zlib'
import { Prisma } from '../generated/client'
import type { Store } from '../store'
import { decodeText } from '../text-codec'

/** Every reading of it, since bytes of one codec may pass for another's. */
function readable(value: unknown) {
  if (!(value instanceof Uint8Array)) return String(value)
  const readings = [gunzipSync, brotliDecompressSync, decodeText].map((unpack) => {
    try {
      return unpack(value).toString()
    } catch {
      return ''
    }
  })
  return readings.join('\n') + Buffer.from(value).toString()
}

/** The tables in which any column of any row holds a text. */
export async function tablesWith({ db }: Store, text: string) {
  const tables = []
  for (const table of Object.keys(Prisma.ModelName)) {
    const rows = await db.$queryRawUnsafe<object[]>(`SELECT * FROM "${table}"`)
    if (rows.flatMap(Object.values).some((value) => readable(value).includes(text))) tables.push(table)
  }
  return tables
}
