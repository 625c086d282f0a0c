import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { estimateTokens, type CountTokens } from '@/server/common/tokens'
import { LogMemo, measure, sharingWith, type Log } from '@/server/engine/log'
import { SEEDED, summarisedLogs, upTo, wildLogs } from '@/server/engine/testing/random-log'
import { countWords } from '@/server/engine/testing/sketch'
import { readRuns } from '@/server/formats/testing'
import { corpusPath, needsCorpus } from '@/server/formats/testing/corpus'
import { identityOf } from '../identity'
import { deriveFrom } from '../prepare'

function workOut(log: Log, count: CountTokens, memo: LogMemo) {
  const skeleton = measure(log, count, undefined, memo)
  return { skeleton, ...deriveFrom(log, skeleton, {}, memo), identity: identityOf(log, [], memo).columns }
}

/** Gives the kinds of finding that the last version has. */
function expectSameWithMemo(versions: readonly Log[], count: CountTokens, every = 1) {
  const memo = new LogMemo(true)
  let log: Log | undefined
  let kinds: string[] = []
  for (const [index, version] of versions.entries()) {
    log = sharingWith(log, version).log
    const known = workOut(log, count, memo)
    if ((versions.length - 1 - index) % every === 0)
      expect(known).toEqual(workOut(version, count, new LogMemo()))
    kinds = known.findings.map(({ kind }) => kind)
  }
  return kinds
}

it('works out the same from any versions of logs with a memo as without', () => {
  const logs = fc.oneof(wildLogs, summarisedLogs)
  fc.assert(
    fc.property(logs, logs, fc.array(fc.nat(), { minLength: 4, maxLength: 4 }), (one, other, cuts) => {
      const parts = cuts.map((cut) => upTo(one, 1 + (cut % one.events.length)))
      expectSameWithMemo([...parts, one, other], countWords)
    }),
    { ...SEEDED, numRuns: 40 },
  )
})

it('finds the same in a real session that grows', { timeout: 120_000 }, async (context) => {
  needsCorpus(context)
  const { runs } = await readRuns(readFileSync(corpusPath('claude-code/two-compactions-2.1.14.jsonl')))
  const log = runs[0]!.trajectory
  const lengths = Array.from({ length: Math.ceil(log.events.length / 7) }, (_, index) => 7 * (index + 1))
  const kinds = expectSameWithMemo(
    lengths.map((length) => upTo(log, length)),
    estimateTokens,
    20,
  )
  expect(kinds).toEqual(expect.arrayContaining(['re-read']))
})
