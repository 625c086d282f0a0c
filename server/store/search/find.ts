import { setImmediate as breathe } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { joined, listOf, textsIn } from '../dialect'
import { projectEdition } from '../projects'
import type { Phrase } from '../shared/search/words'
import type { Store } from '../store'
import type { FoundRuns, Matches } from './search'
import { wordsIn, type Matched } from './word-index'

// A search marks the ids of the texts that match, then reads each run's list of ids up to its first marked one.
// A join on a table of (text, run) pairs would cost a look-up for each match, and a common word has millions.

const ENTRIES_PER_READ = 1000

/** Each run's id and then its list, with a space after both. They come many to a row, since the driver is slow for each row. */
const ENTRY = `"logId" || ' ' || "textIds" || ' '`

type Entry = readonly [runId: string, list: string]

function* entriesIn(entries: string): Generator<Entry> {
  for (let start = 0; start < entries.length;) {
    const middle = entries.indexOf(' ', start) + 1
    const end = entries.indexOf(' ', middle) + 1
    yield [entries.slice(start, middle - 1), entries.slice(middle, end)]
    start = end
  }
}

const idsIn = ([, list]: Entry): number[] => list.split(',').map(Number)

function* idsInAll(entries: readonly Entry[]): Generator<number> {
  for (const entry of entries) yield* idsIn(entry)
}

async function* pagesOfEntries(store: Store): AsyncGenerator<string> {
  for (let after = ''; ; await breathe()) {
    const [read] = await store.db.$queryRaw<{ entries: string | null; last: string }[]>`
      SELECT ${listOf(store, ENTRY, '')} AS "entries", max("logId") AS "last" FROM (
        SELECT "logId", "textIds" FROM "SearchEntry" WHERE "projectId" = ${store.projectId} AND "logId" > ${after}
        ORDER BY "logId" LIMIT ${ENTRIES_PER_READ}) AS page`
    if (!read?.entries) return
    yield read.entries
    after = read.last
  }
}

interface Scan {
  readonly matched: Matched
  /** As JSON, which is how a query takes them, and which keeps no page alive as a slice of it would. */
  readonly runIds: string
}

const isHopeless = ({ marks, complete }: Matched): boolean => marks.isEmpty && !complete

async function scan(store: Store, phrases: readonly Phrase[]): Promise<Scan | undefined> {
  const matching = wordsIn(store).match(store, phrases)
  matching.catch(() => undefined)
  const [runIds, unread, doubtful] = [[] as string[], [] as Entry[], [] as Entry[]]
  function look({ marks, complete }: Matched): void {
    for (const entry of unread.splice(0)) {
      if (marks.hasAnyOf(entry[1])) runIds.push(entry[0])
      else if (complete) doubtful.push(entry)
    }
  }
  // The index is searched on other threads, or by a server, so pages are read meanwhile.
  for await (const page of pagesOfEntries(store)) {
    unread.push(...entriesIn(page))
    const matched = await Promise.race([matching, Promise.resolve(undefined)])
    if (matched && isHopeless(matched)) break
    if (matched) look(matched)
  }
  const matched = await matching
  if (isHopeless(matched)) return undefined
  look(matched)
  await matched.complete?.(idsInAll(doubtful))
  for (const [runId, list] of doubtful) if (matched.marks.hasAnyOf(list)) runIds.push(runId)
  return { matched, runIds: JSON.stringify(runIds) }
}

async function matchesOf(
  store: Store,
  { marks, complete }: Matched,
  runIds: readonly string[],
): Promise<Map<string, Matches>> {
  const [read] = await store.db.$queryRawUnsafe<{ entries: string | null }[]>(
    `SELECT ${joined(store, ENTRY, '')} AS "entries" FROM "SearchEntry" WHERE "logId" IN (${textsIn(store, '$1')})`,
    JSON.stringify(runIds),
  )
  const entries = [...entriesIn(read?.entries ?? '')]
  await complete?.(idsInAll(entries))
  const matches = new Map<string, Matches>()
  for (const entry of entries) {
    const isMatch = idsIn(entry).map((id) => marks.has(id))
    const first = isMatch.indexOf(true)
    if (first >= 0) matches.set(entry[0], { first, count: isMatch.filter(Boolean).length })
  }
  return matches
}

/** One page asks for a search several times: for its rows, its totals and its groups, and again for each sort. */
const recent = new LRUCache<string, Promise<Scan | undefined>>({ max: 8, ttl: 60_000, ttlAutopurge: true })

export async function findRuns(store: Store, phrases: readonly Phrase[]): Promise<FoundRuns | undefined> {
  if (phrases.length === 0) return undefined
  // Whatever changes a project's runs gives it a new edition, in the same transaction.
  const key = JSON.stringify([store.location, store.projectId, await projectEdition(store), phrases])
  const scanning = recent.get(key) ?? scan(store, phrases)
  recent.set(key, scanning, { noUpdateTTL: true })
  scanning.catch(() => recent.delete(key))
  const found = await scanning
  return found && { runIds: found.runIds, matchesOf: (runIds) => matchesOf(store, found.matched, runIds) }
}
