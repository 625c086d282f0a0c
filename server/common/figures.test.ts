import { expect, test } from 'vitest'
import { compact, counted, dollars, duration, percent, whole } from './figures'

test('an unknown figure is a dash, an estimate has a tilde, and zero is zero', () => {
  expect([whole(undefined), compact(null), percent(0), whole(12_345, 'estimated')]).toEqual([
    '—',
    '—',
    '0.0%',
    '~12,345',
  ])
})

test('figures round into the next unit', () => {
  expect([950, 999.6, 12_340, 131_072, 999_600, -2500].map((value) => compact(value))).toEqual([
    '950',
    '1k',
    '12.3k',
    '131k',
    '1M',
    '−2.5k',
  ])
  expect([999.994, 1423.16, -1e6].map((value) => dollars(value))).toEqual([
    '$999.99',
    '$1,423.16',
    '−$1,000,000.00',
  ])
  expect([0, 0.0042, 0.042, 4.2, -1].map((value) => dollars(value))).toEqual([
    '$0.00',
    '$0.0042',
    '$0.042',
    '$4.20',
    '−$1.00',
  ])
  expect([400, 12_000, 420_000, 9_000_000].map(duration)).toEqual(['400 ms', '12 s', '7 min', '2.5 h'])
  expect([counted(1, 'call'), counted(2, 'summary', 'summaries')]).toEqual(['1 call', '2 summaries'])
})
