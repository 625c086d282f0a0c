import { pricesFor, type PriceEntry } from '@/server/engine/analysis'
import { measure, type Log } from '@/server/engine/log'
import type { CallKeyRow } from '@/server/store/call-keys'
import type { PreparedLog } from '@/server/store/commit'
import { packLog } from '@/server/store/log-packing'
import { searchTextsOf, type SearchTexts } from '@/server/store/search/hashed-texts'
import { TextWriter, type PackedText } from '@/server/store/texts'
import { identityOf, type BareIdentity } from '../identity'
import { callKeysOf } from '../paid-once'
import { countTokens, deriveFrom, searchableTexts } from '../prepare'

/** All that is stored of a recorded run, worked out with no database. It is plain data, so it can cross threads. */
export interface PackedLog extends Omit<PreparedLog, 'id' | 'branch' | 'indexed' | 'purges'> {
  readonly name: string
  readonly texts: readonly PackedText[]
  readonly searchTexts: SearchTexts
  readonly callKeys: readonly CallKeyRow[]
}

export interface PackedRun {
  readonly identity: BareIdentity
  readonly log: PackedLog
}

/** `prices` are the project's own. */
export async function packRecorded(
  log: Log,
  warnings: readonly string[],
  prices: readonly PriceEntry[],
): Promise<PackedLog> {
  const skeleton = measure(log, countTokens)
  const { labels, findings, ...figures } = deriveFrom(
    log,
    skeleton,
    pricesFor(skeleton, skeleton.lanes[0]?.model, prices),
  )
  const texts = new TextWriter()
  return {
    ...figures,
    ...(await packLog(log, { skeleton, labels, findings, warnings }, texts)),
    name: log.header.name,
    texts: texts.packed(),
    searchTexts: searchTextsOf(searchableTexts(log)),
    callKeys: callKeysOf(log) ?? [],
  }
}

export async function packRun(log: Log, warnings: readonly string[], prices: readonly PriceEntry[]): Promise<PackedRun> {
  const { trajectory, ...identity } = identityOf(log, warnings)
  return { identity, log: await packRecorded(trajectory, warnings, prices) }
}
