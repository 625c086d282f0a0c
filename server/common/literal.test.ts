import { expect, test } from 'vitest'
import { matchesIn } from './literal'

const found = (text: string, query: string) =>
  matchesIn(text, query, 10).map(({ start, end }) => text.slice(start, end))

test.each([
  ['in any case', 'A.b a.B axb', 'a.b', ['A.b', 'a.B']],
  ['decomposed accents by composed ones', 'un cafe\u0301 noir', 'CAFÉ noir', ['cafe\u0301 noir']],
  ['composed accents by decomposed ones', 'un café', 'cafe\u0301', ['café']],
  ['decomposed Hangul', '한글'.normalize('NFD'), '한글', ['한글'.normalize('NFD')]],
  [
    'across emphasis and code',
    'the **new** `parse()` call',
    'the new parse() call',
    ['the **new** `parse()` call'],
  ],
  ['the marks themselves', 'the **new** one, the new one', '**new**', ['**new**']],
  ['across colour codes', '\u001b[31mFAIL\u001b[0m a.py', 'FAIL a.py', ['FAIL\u001b[0m a.py']],
  ['across the escapes of arguments', '{"a":"say \\"hi\\"\\nbye"}', 'say "hi"\nbye', ['say \\"hi\\"\\nbye']],
  ['no word that a mark parts', 'a*b', 'ab', []],
  ['nothing for no query', 'text', '', []],
])('finds %s', (_, text, query, matches) => expect(found(text, query)).toEqual(matches))

test('takes the longest query that the server accepts', () => {
  const query = 'a (é) '.repeat(1666)
  expect(found(`x ${query}`, query)).toEqual([query])
})
