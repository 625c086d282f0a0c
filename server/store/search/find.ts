import { setImmediate as breathe } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { joined, listOf, textsIn } from '../dialect'
import { projectEdition } from '../projects'
import type { Phrase } from '../shared/search/words'
import type { Store } from '../store'
import type { FoundRuns, Matches } from './search'
import { wordsIn } from './word-index'

// A search marks the ids of the texts that match, then reads each run's list of ids up to its first marked one.
// A join on a table of (text, run) pairs would cost a look-up for each match, and a common word has millions.

const ENTRIES_PER_READ = 1000
const ZERO = 48

/** A 1 at the id of each text that matches. An empty id in a list reads as 0, which is no text's. */
type Marks = Uint8Array

async function matchingTexts(store: Store, phrases: readonly Phrase[]): Promise<Marks | undefined> {
  const found = await wordsIn(store).match(store, phrases)
  if (found.lists.length === 0) return undefined
  const marks = new Uint8Array(found.last + 1)
  for (const list of found.lists) {
    let id = 0
    for (let at = 0; at < list.length; at++) {
      const digit = list.charCodeAt(at) - ZERO
      if (digit < 0) marks[id] = 1
      id = digit < 0 ? 0 : id * 10 + digit
    }
    marks[id] = 1
  }
  return marks
}

/** Whether the list from `start` to `end`, which includes the space after it, has a marked id. */
function hasMarked(entries: string, start: number, end: number, marks: Marks): boolean {
  for (let at = start, id = 0; at < end; at++) {
    const digit = entries.charCodeAt(at) - ZERO
    if (digit < 0 && marks[id] === 1) return true
    id = digit < 0 ? 0 : id * 10 + digit
  }
  return false
}

/** Each run's id and then its list, with a space after both. They come many to a row, since the driver is slow for each row. */
const ENTRY = `"logId" || ' ' || "textIds" || ' '`

function* entriesIn(entries: string): Generator<readonly [runId: string, start: number, end: number]> {
  for (let start = 0; start < entries.length;) {
    const middle = entries.indexOf(' ', start) + 1
    const end = entries.indexOf(' ', middle) + 1
    yield [entries.slice(start, middle - 1), middle, end]
    start = end
  }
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
  readonly marks: Marks
  /** As JSON, which is how a query takes them, and which keeps no page alive as a slice of it would. */
  readonly runIds: string
}

async function scan(store: Store, phrases: readonly Phrase[]): Promise<Scan | undefined> {
  const runIds: string[] = []
  const matching = matchingTexts(store, phrases)
  // The index is searched on other threads, or by a server, so pages are read meanwhile.
  const unread: string[] = []
  const look = (marks: Marks): void => {
    for (const page of unread.splice(0))
      for (const [runId, start, end] of entriesIn(page))
        if (hasMarked(page, start, end, marks)) runIds.push(runId)
  }
  void matching.catch(() => undefined)
  for await (const page of pagesOfEntries(store)) {
    unread.push(page)
    const marks = await Promise.race([matching, null])
    if (marks === undefined) break
    if (marks) look(marks)
  }
  const marks = await matching
  if (!marks) return undefined
  look(marks)
  return { marks, runIds: JSON.stringify(runIds) }
}

async function matchesOf(
  store: Store,
  marks: Marks,
  runIds: readonly string[],
): Promise<Map<string, Matches>> {
  const [read] = await store.db.$queryRawUnsafe<{ entries: string | null }[]>(
    `SELECT ${joined(store, ENTRY, '')} AS "entries" FROM "SearchEntry" WHERE "logId" IN (${textsIn(store, '$1')})`,
    JSON.stringify(runIds),
  )
  const entries = read?.entries ?? ''
  const matches = new Map<string, Matches>()
  for (const [runId, start, end] of entriesIn(entries)) {
    const isMatch = entries
      .slice(start, end)
      .split(',')
      .map((id) => marks[Number(id)] === 1)
    const first = isMatch.indexOf(true)
    if (first >= 0) matches.set(runId, { first, count: isMatch.filter(Boolean).length })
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
  return found && { runIds: found.runIds, matchesOf: (runIds) => matchesOf(store, found.marks, runIds) }
}
