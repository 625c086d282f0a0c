import { Uint8ArrayWriter, TextReader, ZipWriter } from '@zip.js/zip.js'
import { expect, it } from 'vitest'
import { Secret } from '@/server/redaction/shared/secret'
import { isInFile } from './search-file'

it('finds a secret in any member of a zip file', async () => {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false })
  await zip.add('header.json', new TextReader('{}'))
  await zip.add('notes/env.txt', new TextReader(`${'padding '.repeat(50)}KEY=correct-horse-battery`))
  const bytes = await zip.close()
  const source = {
    path: 'run.eval',
    size: bytes.length,
    async *read(start?: number, end?: number) {
      yield bytes.subarray(start, end)
    },
  }
  expect(Buffer.from(bytes).includes('correct-horse')).toBe(false)
  expect(await isInFile(source, new Secret('correct-horse-battery'))).toBe(true)
  expect(await isInFile(source, new Secret('another-secret'))).toBe(false)
})
