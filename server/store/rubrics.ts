import { UserError } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import type { Grade } from '@/server/grading/shared/grade-schema'
import { contentOf, rubricSchema, type Rubric, type RubricDraft } from '@/server/grading/shared/rubric-schema'
import { SHIPPED_RUBRICS } from '@/server/grading/shared/shipped'
import { insertRows } from './bulk'
import { columnCodec } from './codec'
import { NotFound } from './failure'
import { parseGrade } from './grade-row'
import { hasAccounts } from './people'
import { columnText, ownerOf, type Store, type Transaction } from './store'
import { sharedRead } from './together'

const BODY = columnCodec('Rubric.body', rubricSchema)

type Reader = Pick<Store, 'projectId'> & { readonly db: Transaction }

async function versionsOf(
  db: Transaction,
  id: string | undefined,
): Promise<{ rubric: Rubric; madeIn?: string }[]> {
  const where = id === undefined ? {} : { id: columnText(id) }
  const rows = await db.rubric.findMany({ where, orderBy: [{ version: 'asc' }, { createdAt: 'asc' }] })
  return [
    ...SHIPPED_RUBRICS.filter((rubric) => id === undefined || rubric.id === id).map((rubric) => ({ rubric })),
    ...rows.map((row) => ({
      rubric: rubricSchema.parse(BODY.read(row.body, `${row.id} ${row.version}`)),
      madeIn: row.projectId,
    })),
  ]
}

/** In whichever project. */
const everyVersion = async (db: Transaction, id: string): Promise<Rubric[]> =>
  (await versionsOf(db, id)).map(({ rubric }) => rubric)

/**
 * Every version of every rubric, or of one. The shipped ones come first, and a rubric's versions rise.
 * Without accounts, projects share them all. With accounts, a project has those that it made, imported or was moved.
 */
export async function readRubrics({ db, projectId }: Reader, id?: string): Promise<Rubric[]> {
  const versions = await versionsOf(db, id)
  const isOwn = ({ madeIn = projectId }: { madeIn?: string }): boolean => madeIn === projectId
  if (versions.every(isOwn) || !(await hasAccounts({ db }))) return versions.map(({ rubric }) => rubric)
  const shares = await db.rubricShare.findMany({ where: { projectId } })
  const isShared = ({ id, version }: Rubric): boolean =>
    shares.some((share) => share.rubric === id && share.version === version)
  return versions.filter((each) => isOwn(each) || isShared(each.rubric)).map(({ rubric }) => rubric)
}

/** Lets another project see the versions that a run's grades answer, as far as the run's own project sees them. */
export async function shareRubricsOfRun(from: Reader, runId: string, projectId: string): Promise<void> {
  const grades = await from.db.grade.findMany({ where: { log: { runId } } })
  const used = await rubricsOf(from, grades.map(parseGrade))
  await insertRows(
    from.db,
    'RubricShare',
    used.map(({ id, version }) => ({ projectId, rubric: id, version })),
  )
}

/** For when accounts begin: each project keeps the rubrics that its grades and queues use. */
export async function shareRubricsInUse(db: Transaction): Promise<void> {
  const by: ['projectId', 'rubric'] = ['projectId', 'rubric']
  for (const { projectId, rubric } of [
    ...(await db.grade.groupBy({ by })),
    ...(await db.queue.groupBy({ by })),
  ]) {
    const versions = await everyVersion(db, rubric)
    await insertRows(
      db,
      'RubricShare',
      versions.map(({ version }) => ({ projectId, rubric, version })),
    )
  }
}

/** The latest version, unless one is named. */
export async function getRubric(store: Store, id: string, version?: number): Promise<Rubric> {
  const versions = await sharedRead(store, ['rubric', store.projectId, id], () => readRubrics(store, id))
  if (versions.length === 0) throw new NotFound(`There is no rubric named ${id}.`)
  const rubric = versions.findLast((each) => version === undefined || each.version === version)
  if (!rubric) throw new NotFound(`The rubric ${id} has no version ${version}.`)
  return rubric
}

/** The versions that some grades answer. */
export async function rubricsOf(store: Reader, grades: readonly Grade[]): Promise<Rubric[]> {
  return (await readRubrics(store)).filter(({ id, version }) =>
    grades.some((grade) => grade.rubric === id && grade.rubricVersion === version),
  )
}

export async function insertRubric(store: Store, db: Transaction, rubric: Rubric): Promise<void> {
  const { id, version } = rubric
  await db.rubric.create({ data: { id, version, ...ownerOf(store), body: JSON.stringify(rubric) } })
}

async function freeId(db: Transaction, name: string): Promise<string> {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? []
  const stem = words.join('-').slice(0, 60)
  for (let count = 1; ; count++) {
    const id = count === 1 ? stem : `${stem || 'rubric'}-${count}`
    if (id && !(id in Object.prototype) && (await everyVersion(db, id)).length === 0) return id
  }
}

/**
 * Saves the next version of a rubric, or the first of a new one. If nothing changed, the latest stays.
 * `base` is the version that was edited: it is refused if a later one has been saved since.
 */
export function saveRubric(store: Store, draft: RubricDraft, base?: number): Promise<Rubric> {
  return store.db.$transaction(async (db) => {
    const seen = draft.id === undefined ? [] : await readRubrics({ ...store, db }, draft.id)
    const all = draft.id === undefined ? [] : await everyVersion(db, draft.id)
    // An id that only other projects have is not this one's to add to.
    const id =
      draft.id !== undefined && (seen.length > 0 || all.length === 0)
        ? draft.id
        : await freeId(db, draft.name)
    const latest = seen.at(-1)
    if (latest && contentOf(latest) === contentOf(draft)) return latest
    if (latest && base !== undefined && base !== latest.version)
      throw new UserError(
        `Version ${latest.version} of ${latest.name} was saved while you edited version ${base}.`,
      )
    if (latest && latest.appliesTo !== draft.appliesTo)
      throw new UserError(
        `A new version of ${latest.name} must apply to the same thing. Save it under another id.`,
      )
    const rubric = { ...draft, id, version: latest ? (all.at(-1) ?? latest).version + 1 : 1 }
    await insertRubric(store, db, rubric)
    return rubric
  })
}

/**
 * The id under which a file's rubric lives here, and whether it has yet to be stored. Where its id and version
 * mean something else, it gets an id that depends only on its content, so a second import finds it again.
 */
export async function placeRubric(store: Store, rubric: Rubric): Promise<{ id: string; isNew: boolean }> {
  const content = contentOf(rubric)
  for (let { id } = rubric; ; id = `${rubric.id.slice(0, 60)}-${hashText(id + content).slice(0, 8)}`) {
    const versions = await everyVersion(store.db, id)
    const stored = versions.find(({ version }) => version === rubric.version)
    if (stored ? contentOf(stored) !== content : versions.some((each) => each.appliesTo !== rubric.appliesTo))
      continue
    // The file has all of it, so the project learns nothing from seeing the stored one.
    if (stored && !(await readRubrics(store, id)).some(({ version }) => version === rubric.version))
      await insertRows(store.db, 'RubricShare', [
        { projectId: store.projectId, rubric: id, version: rubric.version },
      ])
    return { id, isNew: !stored }
  }
}
