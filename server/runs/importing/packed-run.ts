import type { Log } from '@/server/engine/log'
import type { CallKeyRow } from '@/server/store/call-keys'
import type { PreparedLog } from '@/server/store/commit'
import { packEvents, type PackedDerived, type PackedEvents } from '@/server/store/log-packing'
import { searchTextsOf, type SearchTexts } from '@/server/store/search/hashed-texts'
import { searchableTexts } from '@/server/store/shared/search/words'
import { TextWriter, type PackedText } from '@/server/store/texts'
import type { BareIdentity } from '../identity'

/*
 * All that is stored of a recorded run, worked out with no database. It is plain data, so it can cross threads. It
 * has two halves, which take about as long as each other: the record itself, and what its analysis finds.
 */

export interface PackedRecord extends PackedEvents {
  readonly name: string
  readonly texts: readonly PackedText[]
  readonly searchTexts: SearchTexts
}

export interface PackedAnalysis extends Pick<PreparedLog, 'summary' | 'compactions' | 'usage'> {
  readonly parts: PackedDerived
  readonly callKeys: readonly CallKeyRow[]
}

export type PackedLog = PackedRecord & PackedAnalysis

export interface PackedRun {
  readonly identity: BareIdentity
  readonly log: PackedLog
}

export async function packRecord(log: Log, warnings: readonly string[]): Promise<PackedRecord> {
  const texts = new TextWriter()
  return {
    ...(await packEvents(log, warnings, texts)),
    name: log.header.name,
    texts: texts.packed(),
    searchTexts: searchTextsOf(searchableTexts(log)),
  }
}

export const joinHalves = (record: PackedRecord, analysis: PackedAnalysis): PackedLog => ({
  ...record,
  ...analysis,
  parts: { ...record.parts, ...analysis.parts },
})
