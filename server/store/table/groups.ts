import { z } from 'zod'
import {
  NONE,
  type Facet,
  type GroupQuery,
  type GroupSort,
  type RunFilter,
} from '@/server/runs/shared/run-query'
import { outlineOf } from '../codec'
import { either } from '../dialect'
import { Prisma } from '../generated/client'
import type { Store } from '../store'
import { caseless, column, elementsOf, holds, resolveFilter } from './filter'
import { directionOf, WHOLE_PAGE } from './page'

const { sql, raw, empty, join } = Prisma

/** The totals of the runs that share a value. */
export interface RunGroup {
  /** `NONE` for the runs without one. */
  readonly key: string
  readonly runs: number
  /** How many have a known outcome, and the share of those that succeeded. */
  readonly judged: number
  readonly solvedRate: number | null
  readonly modelCalls: number
  /** The largest. */
  readonly peakTokens: number
  readonly promptTokens: number
  /** Over the prompt tokens of the runs whose rate is known. */
  readonly cacheHitRate: number | null
  readonly compactions: number
  readonly findings: number
  /** How many have a known cost, and its sum. */
  readonly costed: number
  readonly cost: number | null
  /** How many have estimated prompt sizes, cache hits and costs. */
  readonly estimatedPrompts: number
  readonly estimatedHits: number
  readonly estimatedCosts: number
}

const oneIf = (condition: string): string => `CAST(${condition} AS INTEGER)`

/** What one run adds to each sum. */
const TERMS = {
  runs: '1',
  judged: oneIf('"outcome" IS NOT NULL'),
  solved: oneIf(`"outcome" = 'success'`),
  modelCalls: '"modelCalls"',
  promptTokens: '"promptTokens"',
  hitTokens: '"cacheHitRate" * "promptTokens"',
  ratedTokens: 'CASE WHEN "cacheHitRate" IS NOT NULL THEN "promptTokens" END',
  compactions: '"compactions"',
  findings: '"findings"',
  costed: oneIf('"cost" IS NOT NULL'),
  cost: '"cost"',
  estimatedPrompts: oneIf(`"promptSource" = 'estimated'`),
  estimatedHits: oneIf(`"cachedSource" = 'estimated'`),
  estimatedCosts: oneIf(`"cost" IS NOT NULL AND "costSource" = 'estimated'`),
}

type Total = keyof typeof TERMS | 'peakTokens'

const TOTALS = [...Object.keys(TERMS), 'peakTokens'] as Total[]

/** The figures that are one total over another. */
const RATES = { solvedRate: ['solved', 'judged'], cacheHitRate: ['hitTokens', 'ratedTokens'] } as const

const isRate = (name: string): name is keyof typeof RATES => name in RATES

const figureOf = (name: keyof RunGroup): string =>
  isRate(name) ? `1.0 * "${RATES[name][0]}" / nullif("${RATES[name][1]}", 0)` : `"${name}"`

const totalsBehind = (sort: GroupSort): readonly Total[] =>
  isRate(sort) ? RATES[sort] : [sort === 'key' ? 'runs' : sort]

const totalsOf = (names: readonly Total[], term: (name: keyof typeof TERMS) => string): Prisma.Sql =>
  raw(
    names
      .map((name) => `${name === 'peakTokens' ? 'max("peakTokens")' : `sum(${term(name)})`} AS "${name}"`)
      .join(),
  )

/** A run counts under each of its tags. There are few sets of tags, so those are summed first and then spread. */
function totalsBy(store: Store, by: Facet, where: Prisma.Sql, names: readonly Total[]): Prisma.Sql {
  const field = column(by === 'tag' ? 'tags' : by)
  const sums = sql`SELECT ${field} AS "key", ${totalsOf(names, (name) => TERMS[name])} FROM "Log" WHERE ${where} GROUP BY 1`
  if (by !== 'tag') return sums
  return sql`SELECT tag.value AS "key", ${totalsOf(names, (name) => `"${name}"`)}
    FROM (${sums}) AS sets LEFT JOIN ${elementsOf(store, sql`sets."key"`)} AS tag ON TRUE GROUP BY 1`
}

/** A group's figures, in the order in which they are selected and exported. */
export const GROUP_FIGURES = [
  'runs',
  'judged',
  'solvedRate',
  'modelCalls',
  'peakTokens',
  'promptTokens',
  'cacheHitRate',
  'compactions',
  'findings',
  'costed',
  'cost',
  'estimatedPrompts',
  'estimatedHits',
  'estimatedCosts',
] satisfies (keyof RunGroup)[]

const FIELDS = ['key', ...GROUP_FIGURES] satisfies (keyof RunGroup)[]

type Found = Omit<RunGroup, 'key'> & { readonly key: string | null }

/** A page of some fields, from the totals that they need. */
async function ranked<Field extends keyof RunGroup>(
  store: Store,
  { sort, descending, containing, page, pageSize }: Omit<GroupQuery, 'by' | 'filter'>,
  totals: Prisma.Sql,
  fields: readonly Field[],
): Promise<{ rows: Pick<Found, Field>[]; total: number }> {
  const order = sort === 'key' ? caseless(store, column('key')) : raw(figureOf(sort))
  const pairs = fields.map((name) => `'${name}', ${figureOf(name)}`).join()
  const list = either(
    store,
    `json_group_array(json_object(${pairs}))`,
    `json_agg(json_build_object(${pairs}))::text`,
  )
  // As JSON, since the driver would give a whole column the type of its first value.
  const [found] = await store.db.$queryRaw<{ rows: string | null; total: bigint }[]>`
    WITH totals AS MATERIALIZED (
      SELECT * FROM (${totals}) AS unfiltered ${containing ? sql`WHERE ${holds(store, column('key'), containing)}` : empty})
    SELECT ${raw(list)} AS "rows", (SELECT count(*) FROM totals) AS "total"
    FROM (SELECT * FROM totals ORDER BY ${order} ${directionOf(descending)} NULLS LAST, "key" NULLS LAST
      LIMIT ${pageSize} OFFSET ${page * pageSize}) AS shown`
  const rows = z.array(outlineOf<Pick<Found, Field>>({})).parse(JSON.parse(found?.rows ?? '[]'))
  return { rows, total: Number(found?.total) }
}

/** Tasks come in thousands. So they are ranked by the one figure, and only those of the page get the rest. */
async function pageOfTasks(
  store: Store,
  query: GroupQuery,
  where: Prisma.Sql,
): Promise<{ rows: Found[]; total: number }> {
  const { rows, total } = await ranked(
    store,
    query,
    totalsBy(store, 'task', where, totalsBehind(query.sort)),
    ['key'],
  )
  const named = rows.flatMap(({ key }) => key ?? [])
  // Apart, since with an OR between them SQLite reads the whole index.
  const shown = [
    ...(named.length > 0 ? [sql`"task" IN (${join(named)})`] : []),
    ...(named.length < rows.length ? [sql`"task" IS NULL`] : []),
  ].map((tasks) => totalsBy(store, 'task', sql`${where} AND ${tasks}`, TOTALS))
  if (shown.length === 0) return { rows: [], total }
  return { ...(await ranked(store, { ...query, page: 0 }, join(shown, ' UNION ALL '), FIELDS)), total }
}

/** The totals of all the runs that pass a filter, as one group. Undefined if none does. */
export async function totalsOfRuns(
  store: Store,
  filter: RunFilter,
): Promise<Omit<RunGroup, 'key'> | undefined> {
  const { where } = await resolveFilter(store, filter)
  const all = sql`SELECT 'all' AS "key", ${totalsOf(TOTALS, (name) => TERMS[name])} FROM "Log" WHERE ${where} HAVING count(*) > 0`
  const order = { sort: 'runs', descending: true, page: 0, pageSize: 1 } as const
  return (await ranked(store, order, all, FIELDS)).rows[0]
}

/** One page of groups. `total` counts the groups. */
export async function pageOfGroups(
  store: Store,
  query: GroupQuery,
): Promise<{ rows: RunGroup[]; total: number }> {
  const { where } = await resolveFilter(store, query.filter)
  const { rows, total } = await (query.by === 'task' && query.pageSize < WHOLE_PAGE.pageSize
    ? pageOfTasks(store, query, where)
    : ranked(store, query, totalsBy(store, query.by, where, TOTALS), FIELDS))
  return { rows: rows.map((group) => ({ ...group, key: group.key ?? NONE })), total }
}

/** In one query, since each page would add up all the runs again. */
export const allGroups = async (
  store: Store,
  query: Omit<GroupQuery, 'page' | 'pageSize'>,
): Promise<RunGroup[]> => (await pageOfGroups(store, { ...query, ...WHOLE_PAGE })).rows
