import { expect, it } from 'vitest'
import { openStored, readSources } from './read'

it('reads the bytes of one large document once, and gives its run and its warnings', async () => {
  const content = 'word '.repeat(1e6)
  const chat = JSON.stringify({ messages: ['user', 'assistant'].map((role) => ({ role, content })) })
  const read = async (text: string) => {
    const bytes = Buffer.from(text)
    let given = 0
    const file = {
      path: 'a.json',
      size: bytes.length,
      async *read(start = 0, end = bytes.length) {
        for (let at = start; at < Math.min(end, bytes.length); at += 65_536) {
          const piece = bytes.subarray(at, Math.min(end, at + 65_536))
          given += piece.length
          yield piece
        }
      },
    }
    const kinds = []
    for await (const { kind } of readSources(openStored([file]))) kinds.push(kind)
    return { kinds, passes: Math.round(given / bytes.length) }
  }
  expect(await read(chat)).toEqual({ kinds: ['file', 'run', 'done'], passes: 1 })
  expect(await read(`${chat}\n{"cut`)).toEqual({ kinds: ['file', 'warning', 'run', 'done'], passes: 2 })
})
