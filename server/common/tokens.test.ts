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
