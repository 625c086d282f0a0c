import { expect, it } from 'vitest'
import type { Finding } from './finding'
import { findingsFrom } from './with-tail'

const finding = (call: number, ...numbers: number[]): Finding => ({
  kind: 're-read',
  severity: 'low',
  lane: 'main',
  call,
  message: '',
  evidence: numbers.map((number) => ({ number, label: '' })),
})

it('moves the numbers of inserted items, and leaves out a finding whose events have changed', () => {
  // Ten events have become thirteen, and the last two of the ten have changed.
  const skeleton = { budget: undefined, lanes: [], nextId: 14, kinds: '00000', tables: [] }
  const tail = { length: 10, from: 8, skeleton, labels: [] }
  const part = [finding(5, 2, 10), finding(8, 2), finding(7, 9)]
  expect(findingsFrom({ part, tail })).toEqual([finding(5, 2, 13)])
})
