import { spellingsOf } from '@/server/common/literal'
import { isSerialId } from '@/server/engine/log'
import { FACETS, FIGURES, NONE, type Facet, type RunFilter } from '@/server/runs/shared/run-query'
import { either, listOf, LONG_READ } from '../dialect'
import { Prisma } from '../generated/client'
import { searchIndex, type FoundRuns } from '../search/search'
import { phrasesOf } from '../shared/search/words'
import { columnText, type Store } from '../store'
import { answersTo } from './answers'
import { sampleOf } from './sample'

const { sql, join, raw } = Prisma

/** Only for names that the code lists, never for input. */
export const column = (name: string): Prisma.Sql => raw(`"${name}"`)

/** When a run started or, if its log has no times, was imported. */
export const RUN_DATE = sql`coalesce("startedAt", "createdAt")`

/** A table with a row for each text of a JSON array, in the column `value`. */
export const elementsOf = (store: Store, array: Prisma.Sql): Prisma.Sql =>
  either(store, sql`json_each(${array})`, sql`json_array_elements_text(${array}::json)`)

/** A text's key for sorting, in which ASCII letters have no case. */
export const caseless = (store: Store, field: Prisma.Sql): Prisma.Sql =>
  either(store, sql`${field} COLLATE NOCASE`, sql`lower(${field} COLLATE "C")`)

const inJson = (store: Store, ids: string): Prisma.Sql =>
  sql`${raw(LONG_READ)} "id" IN (SELECT value FROM ${elementsOf(store, sql`${ids}`)} AS listed)`

/** Any number of ids as one parameter. */
export const among = (store: Store, ids: Iterable<string>): Prisma.Sql =>
  inJson(store, JSON.stringify([...ids].map(columnText)))

export const holds = (store: Store, field: Prisma.Sql, text: string): Prisma.Sql =>
  sql`${field} ${raw(either(store, 'LIKE', 'ILIKE'))} ${`%${columnText(text).replace(/[\\%_]/g, '\\$&')}%`} ESCAPE '\\'`

/** PostgreSQL would take a bound for an integer column to be an integer. */
const real = (value: number): Prisma.Sql => sql`CAST(${value} AS DOUBLE PRECISION)`

const anyOf = (conditions: readonly Prisma.Sql[]): Prisma.Sql => sql`(${join(conditions, ' OR ')})`

function hasValue(store: Store, facet: Facet, value: string): Prisma.Sql {
  if (facet === 'tag') {
    // A tag holds no quote or comma, so its JSON is found only as a whole element of the array.
    return value === NONE
      ? sql`"tags" = '[]'`
      : sql`${raw(either(store, 'instr', 'strpos'))}("tags", ${JSON.stringify(value.replaceAll(',', '\0'))}) > 0`
  }
  if (facet === 'task' && isSerialId(value)) {
    // An id without a benchmark matches that of any: `4` finds `tau-airline/4`.
    const end = sql`CAST(${`/${value}`} AS TEXT)`
    return sql`("task" = ${value} OR substr("task", length("task") - length(${end}) + 1) = ${end})`
  }
  return value === NONE ? sql`${column(facet)} IS NULL` : sql`${column(facet)} = ${columnText(value)}`
}

function* conditionsOf(store: Store, filter: RunFilter): Generator<Prisma.Sql> {
  yield sql`${raw(LONG_READ)} "projectId" = ${store.projectId} AND "parentId" IS NULL`
  yield filter.deleted ? sql`"deletedAt" IS NOT NULL` : sql`"deletedAt" IS NULL`
  if (filter.ids) yield among(store, filter.ids)
  for (const facet of FACETS) {
    const values = filter[facet] ?? []
    if (values.length > 0) yield anyOf(values.map((value) => hasValue(store, facet, value)))
  }
  for (const figure of FIGURES) {
    const { min, max } = filter[figure] ?? {}
    if (min !== undefined) yield sql`${column(figure)} >= ${real(min)}`
    if (max !== undefined) yield sql`${column(figure)} <= ${real(max)}`
  }
  if (filter.from) yield sql`${RUN_DATE} >= ${new Date(`${filter.from}T00:00:00.000Z`)}`
  if (filter.to) yield sql`${RUN_DATE} <= ${new Date(`${filter.to}T23:59:59.999Z`)}`
}

async function hasAnswer(store: Store, question: string, wanted: readonly string[]): Promise<Prisma.Sql> {
  const answers = [...(await answersTo(store, question))]
  const having = (isWanted: boolean): Prisma.Sql =>
    among(
      store,
      answers.flatMap(([id, { answer }]) => (wanted.includes(answer) === isWanted ? id : [])),
    )
  return wanted.includes(NONE) ? sql`NOT ${having(false)}` : having(true)
}

/** Newest first. */
async function idsWhere(store: Store, where: Prisma.Sql): Promise<string[]> {
  const [row] = await store.db.$queryRaw<{ ids: string | null }[]>`
    SELECT ${listOf(store, '"id"', ',')} AS "ids"
    FROM (SELECT "id" FROM "Log" WHERE ${where} ORDER BY "createdAt" DESC, "id" DESC) AS sorted`
  return row?.ids?.split(',') ?? []
}

export interface Resolved {
  /** A condition on the table `Log`. */
  readonly where: Prisma.Sql
  /** What the search found, for each spelling. It may hold runs that the rest of the filter leaves out. */
  readonly found: readonly FoundRuns[]
}

/** Does the search and draws the sample, so that any number of queries can use the result. */
export async function resolveFilter(store: Store, filter: RunFilter): Promise<Resolved> {
  const conditions = [...conditionsOf(store, filter)]
  if (filter.question && filter.answer?.length)
    conditions.push(await hasAnswer(store, filter.question, filter.answer))
  const q = filter.q?.trim() ?? ''
  const spellings = q ? spellingsOf(q) : []
  // The index holds words as their logs spell them, with accents composed or not.
  const searches = await Promise.all(
    spellings.map((spelling) => searchIndex.find(store, phrasesOf(spelling))),
  )
  const found = searches.filter((search) => search !== undefined)
  const named = spellings.flatMap((spelling) =>
    ['name', 'task', 'model'].map((name) => holds(store, column(name), spelling)),
  )
  if (q) conditions.push(anyOf([...found.map(({ runIds }) => inJson(store, runIds)), ...named]))
  const passing = join(conditions, ' AND ')
  const where = filter.sample
    ? among(store, sampleOf(await idsWhere(store, passing), filter.sample))
    : passing
  return { where: filter.except ? sql`${where} AND NOT ${among(store, filter.except)}` : where, found }
}

/** The ids of all the project's runs that pass a filter, newest first. Never those of branches. */
export const matchingRunIds = async (store: Store, filter: RunFilter): Promise<string[]> =>
  idsWhere(store, (await resolveFilter(store, filter)).where)
