import { must } from '@/server/common/control'
import type { Skeleton, SkeletonEvent } from './skeleton'

const KINDS = ['message', 'call', 'replace', 'mask', 'release', 'preamble'] as const

/** One column for each field. A field that no row has is null in place of its column. */
type Table = Record<string, unknown[] | null>

/** A skeleton in columns, which compress several times better than rows. It is plain JSON. */
export interface PackedSkeleton extends Omit<Skeleton, 'events'> {
  /** A digit for each event: its kind's index. An event's id is its position. */
  readonly kinds: string
  readonly tables: readonly Table[]
}

function tableOf(rows: readonly SkeletonEvent[]): Table {
  const table: Table = {}
  for (const field in rows[0]) if (field !== 'kind' && field !== 'id') table[field] = null
  rows.forEach((row: object, index) => {
    // V8 reads the field of a `for … in` with no look-up.
    for (const field in row) {
      const value = (row as Record<string, unknown>)[field]
      if (value != null && table[field] !== undefined)
        (table[field] ??= new Array<unknown>(rows.length).fill(null))[index] = value
    }
  })
  return table
}

/** Takes a skeleton as `measure` made it. */
export function packSkeleton({ events, ...rest }: Skeleton): PackedSkeleton {
  const rows = KINDS.map((): SkeletonEvent[] => [])
  let kinds = ''
  for (const event of events) {
    const kind = KINDS.indexOf(event.kind)
    rows[kind]?.push(event)
    kinds += kind
  }
  return { ...rest, kinds, tables: rows.map(tableOf) }
}

/** `from` is the position of its first event. */
export function unpackSkeleton({ kinds, tables, ...rest }: PackedSkeleton, from = 0): Skeleton {
  const readers = KINDS.map((kind, index) => {
    const table = must(tables[index])
    const columns = Object.entries(table).flatMap(([field, values]) => (values ? [{ field, values }] : []))
    // Copies of one blank row share a layout, which keeps the analysis fast.
    const blank = Object.fromEntries([
      ['kind', kind],
      ['id', 0],
      ...Object.keys(table).map((field) => [field, undefined]),
    ])
    let row = 0
    return (id: number): SkeletonEvent => {
      const event: Record<string, unknown> = { ...blank }
      event.id = id
      for (const { field, values } of columns) event[field] = values[row] ?? undefined
      row++
      return event as unknown as SkeletonEvent
    }
  })
  return { ...rest, events: Array.from(kinds, (digit, at) => must(readers[Number(digit)])(from + at)) }
}
