import { deflateRawSync } from 'node:zlib'
import { expect, it } from 'vitest'
import { decodeText, encodeTexts } from './text-codec'

const JSONS = ['', 'é'.repeat(2000), 'a line\n'.repeat(50_000)].map((text) =>
  Buffer.from(JSON.stringify(text)),
)

it('reads back what it writes, and what earlier versions wrote', () => {
  const earlier = [0, 2].flatMap((level) => JSONS.map((json) => deflateRawSync(json, { level })))
  expect([...encodeTexts(JSONS), ...earlier].map((bytes) => decodeText(bytes).toString())).toEqual(
    [...JSONS, ...JSONS, ...JSONS].map(String),
  )
})
