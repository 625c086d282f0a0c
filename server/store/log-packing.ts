import { setImmediate as breathe } from 'node:timers/promises'
import type { Finding } from '@/server/engine/findings'
import { numbering, packSkeleton, type Log, type Skeleton } from '@/server/engine/log'
import { batches, type BulkRow } from './bulk'
import { pack, packJson } from './codec'
import type { PartName } from './log-contents'
import type { TextWriter } from './texts'

/** Stored pages depend on it. */
export const PAGE_LENGTH = 32

/** The name of the part that holds a `LogTail`. Only a run whose figures are behind its events has one. */
export const TAIL_PART = 'tail'

/** A log in the form in which it is stored, less its long texts. */
export interface PackedContents {
  readonly parts: Readonly<Record<PartName, Uint8Array>>
  readonly pages: readonly Uint8Array[]
}

export const partRowsOf = (logId: string, parts: Readonly<Record<string, Uint8Array>>): BulkRow[] =>
  Object.entries(parts).map(([name, bytes]) => ({ logId, name, bytes }))

export const pageRowsOf = (logId: string, pages: readonly Uint8Array[], firstPage = 0): BulkRow[] =>
  pages.map((bytes, index) => ({ logId, position: firstPage + index, bytes }))

/** What is stored with a log, and is worked out from it. */
export interface DerivedParts {
  readonly skeleton: Skeleton
  readonly labels: readonly string[]
  readonly findings: readonly Finding[]
}

export type PackedDerived = Pick<PackedContents['parts'], keyof DerivedParts>

export const packDerived = ({ skeleton, labels, findings }: DerivedParts): PackedDerived => ({
  skeleton: pack(packSkeleton(skeleton)),
  labels: pack(labels),
  findings: pack(findings),
})

export interface PackedEvents extends Pick<PackedContents, 'pages'> {
  readonly parts: Omit<PackedContents['parts'], keyof DerivedParts>
}

export const packHead = (
  { header: { extra, ...header }, lanes }: Log,
  warnings: readonly string[],
): PackedEvents['parts'] => ({ head: pack({ header, lanes, warnings }), metadata: pack(extra ?? null) })

/** It needs no database. The long texts are left with `texts`. */
export async function packEvents(
  log: Log,
  warnings: readonly string[],
  texts: TextWriter,
): Promise<PackedEvents> {
  const pages = []
  for (const page of batches(numbering(log), PAGE_LENGTH)) {
    pages.push(packJson(texts.stringify(page)))
    if (pages.length % 16 === 0) await breathe()
  }
  return { parts: packHead(log, warnings), pages }
}
