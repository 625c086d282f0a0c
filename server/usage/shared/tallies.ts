import { hashText } from '@/server/common/hash'
import { FILL_LISTS } from './measures'

/** Stored keys hold a list's place here. */
const TALLY_LISTS = [...FILL_LISTS, 'findings', 'severeFindings', 'unbilledSummaries'] as const
export type TallyList = (typeof TALLY_LISTS)[number]

const NAME_DIGITS = 12
const NAME_KEYS = 16 ** NAME_DIGITS

/** Stands for a name in a list. It is a whole number above zero, with 48 bits of the name's digest. */
export const tallyKey = (list: TallyList, name = ''): number =>
  (TALLY_LISTS.indexOf(list) + 1) * NAME_KEYS + parseInt(hashText(name).slice(0, NAME_DIGITS), 16)

export const listOfTally = (key: number): TallyList | undefined =>
  TALLY_LISTS[Math.floor(key / NAME_KEYS) - 1]

/**
 * A run's named counts as 64-bit floats: a key, its count, the next key, and so on. Ten thousand runs have a quarter
 * of a million, and reading them as JSON took most of the overview's time.
 */
export const packTallies = (counts: readonly (readonly [key: number, count: number])[]): Uint8Array =>
  new Uint8Array(new Float64Array(counts.flat()).buffer)

export function countIn(tallies: Float64Array, key: number): number {
  for (let at = 0; at < tallies.length; at += 2) if (tallies[at] === key) return tallies[at + 1] ?? 0
  return 0
}
