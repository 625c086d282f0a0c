import fc from 'fast-check'
import { expect, test } from 'vitest'
import { factsIn } from './extract'
import { KeyFinder } from './key-finder'

const PIECES = [
  ...['max_size', 'getValue', 'zones', '.py', 'src/', '5432', 'v1.12.3', 'ValueError', '9c41e7a', 'x', 'é'],
  ...[
    'http://',
    'https://',
    '?a=b',
    '.',
    '-',
    ':',
    '/',
    '_',
    ' ',
    ' ',
    '\n',
    '\\n',
    '\u001b[31m',
    '12→',
    '7\t',
  ],
]
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 14, size: 'max' }).map((all) => all.join(''))

test('finds the wanted keys that a whole reading finds, and no others', () => {
  fc.assert(
    fc.property(texts, texts, fc.nat(2), (text, other, leftOut) => {
      const held = [...factsIn(text).keys()]
      const wanted = new Set([...held.slice(leftOut), ...factsIn(other).keys()])
      expect(new KeyFinder(wanted).keysIn(text)).toEqual(new Set(held.filter((key) => wanted.has(key))))
    }),
    { seed: 1, numRuns: 3000 },
  )
})
