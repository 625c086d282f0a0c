import { setImmediate as breathe } from 'node:timers/promises'
import { stringify } from 'csv-stringify/sync'
import { HARMLESS_CSV } from '@/server/formats/csv'
import type { RunAnswer } from '@/server/questions/shared/question'
import { batches } from '@/server/store/bulk'
import { readEntryOfEach } from '@/server/store/log-contents'
import type { FoundRuns, Matches } from '@/server/store/search/search'
import { snippetsFor, type Snippet } from '@/server/store/shared/search/snippet'
import { searchableText } from '@/server/store/shared/search/words'
import type { Store } from '@/server/store/store'
import { answersTo } from '@/server/store/table/answers'
import { allGroups, GROUP_FIGURES } from '@/server/store/table/groups'
import { pageOfRuns, readLogs, WHOLE_PAGE } from '@/server/store/table/page'
import { isImageData, restoreTexts } from '@/server/store/texts'
import { runRowOf, type RunRow } from './read'
import type { GroupQuery, RunQuery } from './shared/run-query'

export interface TableRow extends RunRow {
  /** In a search: the run's first matching message. Absent if only its name, task or model matches. */
  readonly hit?: (Matches & Snippet) | undefined
  /** To the filter's question. */
  readonly answer?: RunAnswer | undefined
}

async function hitsOf(
  store: Store,
  ids: readonly string[],
  found: readonly FoundRuns[],
  query: string,
): Promise<Map<string, Matches & Snippet>> {
  const matches = new Map<string, Matches>()
  for (const spelling of found) {
    for (const [id, match] of await spelling.matchesOf(ids)) {
      const other = matches.get(id) ?? { first: Infinity, count: 0 }
      matches.set(id, { first: Math.min(match.first, other.first), count: match.count + other.count })
    }
  }
  const entries = await readEntryOfEach(store, new Map([...matches].map(([id, { first }]) => [id, first])))
  await restoreTexts(store, [...entries.values()], isImageData)
  const snippetOf = snippetsFor(query)
  return new Map(
    [...matches].map(([id, match]) => {
      const entry = entries.get(id)
      return [id, { ...match, ...snippetOf(entry ? searchableText(entry) : '') }]
    }),
  )
}

export async function tablePage(store: Store, query: RunQuery): Promise<{ rows: TableRow[]; total: number }> {
  const { ids, total, found } = await pageOfRuns(store, query)
  const [hits, logs] = await Promise.all([
    hitsOf(store, ids, found, query.filter.q ?? ''),
    readLogs(store, ids),
  ])
  const { question } = query.filter
  const answers = question ? await answersTo(store, question, ids) : undefined
  const rows = logs.map((log) => ({ ...runRowOf(log), hit: hits.get(log.id), answer: answers?.get(log.id) }))
  return { rows, total }
}

const CSV_COLUMNS = [
  'id',
  'name',
  'format',
  'task',
  'attempt',
  'agent',
  'model',
  'outcome',
  'reward',
  'tags',
  'example',
  'modelCalls',
  'toolCalls',
  'peakTokens',
  'promptTokens',
  'promptSource',
  'cachedTokens',
  'cacheHitRate',
  'cachedSource',
  'cacheBreaks',
  'compactions',
  'findings',
  'cost',
  'costSource',
  'startedAt',
  'endedAt',
  'createdAt',
  'outcomeSource',
] satisfies (keyof RunRow)[]
const CSV_ROWS_AT_ONCE = 500

/** Every column of every run that passes the filter, in the table's order. An unknown is an empty cell. */
export async function tableCsv(store: Store, query: Omit<RunQuery, 'page' | 'pageSize'>): Promise<string> {
  const { ids } = await pageOfRuns(store, { ...query, ...WHOLE_PAGE })
  const parts = [stringify([CSV_COLUMNS], { bom: true })]
  for (const batch of batches(ids, CSV_ROWS_AT_ONCE)) {
    const rows = (await readLogs(store, batch))
      .map(runRowOf)
      .map((row) => ({ ...row, tags: row.tags.join() }))
    parts.push(stringify(rows, { columns: CSV_COLUMNS, ...HARMLESS_CSV }))
    await breathe()
  }
  return parts.join('')
}

/** The totals of every group, in the table's order. The first column is named for the facet. */
export async function groupsCsv(store: Store, query: Omit<GroupQuery, 'page' | 'pageSize'>): Promise<string> {
  const parts = [stringify([[query.by, ...GROUP_FIGURES]], { bom: true })]
  for (const rows of batches(await allGroups(store, query), CSV_ROWS_AT_ONCE)) {
    parts.push(stringify(rows, { columns: ['key', ...GROUP_FIGURES], ...HARMLESS_CSV }))
    await breathe()
  }
  return parts.join('')
}
