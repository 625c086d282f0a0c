import { FACETS, FIGURES, NONE, type Facet, type RunFilter } from '@/server/engine/run-query'
import { phrasesOf } from '@/server/engine/search/words'
import { Prisma } from '../generated/client'
import { searchIndex, type Matches } from '../search/search'
import { columnText, type Store } from '../store'
import { sampleOf } from './sample'

const { sql, join, raw } = Prisma

/** Only for names that the code lists, never for input. */
export const column = (name: string): Prisma.Sql => raw(`"${name}"`)

/** Any number of ids as one parameter. */
export const among = (ids: Iterable<string>): Prisma.Sql =>
  sql`"id" IN (SELECT value FROM json_each(${JSON.stringify([...ids])}))`

export const holds = (field: Prisma.Sql, text: string): Prisma.Sql =>
  sql`${field} LIKE ${`%${columnText(text).replace(/[\\%_]/g, '\\$&')}%`} ESCAPE '\\'`

const anyOf = (conditions: readonly Prisma.Sql[]): Prisma.Sql => sql`(${join(conditions, ' OR ')})`

function hasValue(facet: Facet, value: string): Prisma.Sql {
  if (facet === 'tag') {
    // A tag holds no quote or comma, so its JSON is found only as a whole element of the array.
    return value === NONE
      ? sql`"tags" = '[]'`
      : sql`instr("tags", ${JSON.stringify(value.replaceAll(',', '\0'))}) > 0`
  }
  return value === NONE ? sql`${column(facet)} IS NULL` : sql`${column(facet)} = ${columnText(value)}`
}

function* conditionsOf(projectId: string, filter: RunFilter): Generator<Prisma.Sql> {
  yield sql`"projectId" = ${projectId} AND "parentId" IS NULL`
  yield filter.deleted ? sql`"deletedAt" IS NOT NULL` : sql`"deletedAt" IS NULL`
  if (filter.ids) yield among(filter.ids)
  for (const facet of FACETS) {
    const values = filter[facet] ?? []
    if (values.length > 0) yield anyOf(values.map((value) => hasValue(facet, value)))
  }
  for (const figure of FIGURES) {
    const { min, max } = filter[figure] ?? {}
    if (min !== undefined) yield sql`${column(figure)} >= ${min}`
    if (max !== undefined) yield sql`${column(figure)} <= ${max}`
  }
  const time = sql`coalesce("startedAt", "createdAt")`
  if (filter.from) yield sql`${time} >= ${new Date(`${filter.from}T00:00:00.000Z`)}`
  if (filter.to) yield sql`${time} <= ${new Date(`${filter.to}T23:59:59.999Z`)}`
}

/** Newest first. They come as one string, since the driver is slow for each row. */
async function idsWhere({ db }: Store, where: Prisma.Sql): Promise<string[]> {
  const [row] = await db.$queryRaw<{ ids: string | null }[]>`
    SELECT group_concat("id") AS "ids"
    FROM (SELECT "id" FROM "Log" WHERE ${where} ORDER BY "createdAt" DESC, "id" DESC)`
  return row?.ids?.split(',') ?? []
}

export interface Resolved {
  /** A condition on the table `Log`. */
  readonly where: Prisma.Sql
  /** What the search found, by run. It may hold runs that the rest of the filter leaves out. */
  readonly matches: ReadonlyMap<string, Matches>
}

/** Does the search and draws the sample, so that any number of queries can use the result. */
export async function resolveFilter(store: Store, filter: RunFilter): Promise<Resolved> {
  const conditions = [...conditionsOf(store.projectId, filter)]
  const q = filter.q?.trim() ?? ''
  const matches = await searchIndex.find(store, phrasesOf(q))
  if (q)
    conditions.push(
      anyOf([among(matches.keys()), ...['name', 'task', 'model'].map((name) => holds(column(name), q))]),
    )
  const where = join(conditions, ' AND ')
  if (!filter.sample) return { where, matches }
  return { where: among(sampleOf(await idsWhere(store, where), filter.sample)), matches }
}

/** The ids of all the project's runs that pass a filter, newest first. Never those of branches. */
export const matchingRunIds = async (store: Store, filter: RunFilter): Promise<string[]> =>
  idsWhere(store, (await resolveFilter(store, filter)).where)
