import fc from 'fast-check'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { expect, it } from 'vitest'
import { estimateTokens } from './tokens'

const PIECES = [
  ...[
    'the',
    'Word',
    'HTTP',
    'a',
    'Z',
    "'s",
    "'LL",
    "'lL",
    "'rE",
    'getName',
    '\x1f',
    '\v',
    "'",
    '7',
    '2024',
    '٣',
    'é',
    'e\u0301',
    '漢字',
    'ſ',
    '→',
    '’',
    '─',
    '①',
    '\ufeff',
    '😀',
    '\ud83d',
  ],
  ...[' ', '  ', '\n', '\r\n', '\t', '\u00a0', '\u0085', '/', '.', '(', '_', '--', '\0', '<|endoftext|>'],
]

it('counts what the tokenizer counts, for a text that is new and for one that is remembered', () => {
  const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(''))
  fc.assert(
    fc.property(texts, (text) => {
      const count = countTokens(text, { disallowedSpecial: new Set() })
      expect([estimateTokens(text), estimateTokens(text)]).toEqual([count, count])
    }),
    { seed: 23, numRuns: 3000 },
  )
})

it('counts a word of more tokens than a slot can hold', () => {
  const word = 'qxzj'.repeat(400)
  expect([estimateTokens(word), estimateTokens(word)]).toEqual([countTokens(word), countTokens(word)])
})

it('counts each sign and letter as the tokenizer does, between letters, digits and signs', () => {
  for (let first = 0; first < 0x10000; first += 256) {
    const characters = Array.from({ length: 256 }, (_, index) => String.fromCharCode(first + index))
    const text = characters.map((each) => `a${each}b 1${each}2 -${each}-\n`).join('')
    if (first < 0x3100 || first >= 0xfe00)
      expect(estimateTokens(text), `from ${first}`).toBe(countTokens(text))
  }
})

it('counts words that are no token, and long runs of one character', () => {
  const words = fc.string({ unit: fc.constantFrom(...'aabeeinrst=é漢'), maxLength: 300, size: 'max' })
  fc.assert(
    fc.property(words, (word) => estimateTokens(word) === countTokens(word)),
    { seed: 23, numRuns: 300 },
  )
  for (const run of ['漢'.repeat(8192), ' '.repeat(8192), '='.repeat(4097)])
    expect(estimateTokens(run)).toBe(countTokens(run))
})
