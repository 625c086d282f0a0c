import { UserError } from '@/server/engine/control'
import { SHIPPED_RUBRICS } from '@/server/engine/grading/shipped'
import { hashText } from '@/server/engine/hash'
import { contentOf, type Rubric, type RubricDraft } from '@/server/engine/rubric-schema'
import type { Grade } from '@/server/engine/run'
import { NotFound } from './failure'
import { columnText, ownerOf, type Store, type Transaction } from './store'

/** Every version of every rubric, or of one. The shipped ones come first, and a rubric's versions rise. */
export async function readRubrics({ db }: { db: Transaction }, id?: string): Promise<Rubric[]> {
  const where = id === undefined ? {} : { id: columnText(id) }
  const rows = await db.rubric.findMany({ where, orderBy: [{ version: 'asc' }, { createdAt: 'asc' }] })
  const shipped = SHIPPED_RUBRICS.filter((rubric) => id === undefined || rubric.id === id)
  return [...shipped, ...rows.map(({ body }) => JSON.parse(body) as Rubric)]
}

/** The latest version, unless one is named. */
export async function getRubric(store: Store, id: string, version?: number): Promise<Rubric> {
  const versions = await readRubrics(store, id)
  if (versions.length === 0) throw new NotFound(`There is no rubric named ${id}.`)
  const rubric = versions.findLast((each) => version === undefined || each.version === version)
  if (!rubric) throw new NotFound(`The rubric ${id} has no version ${version}.`)
  return rubric
}

/** The versions that some grades answer. */
export async function rubricsOf(store: Store, grades: readonly Grade[]): Promise<Rubric[]> {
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
    if (id && !(id in Object.prototype) && (await readRubrics({ db }, id)).length === 0) return id
  }
}

/**
 * Saves the next version of a rubric, or the first of a new one. If nothing changed, the latest stays.
 * `base` is the version that was edited: it is refused if a later one has been saved since.
 */
export function saveRubric(store: Store, draft: RubricDraft, base?: number): Promise<Rubric> {
  return store.db.$transaction(async (db) => {
    const id = draft.id ?? (await freeId(db, draft.name))
    const latest = (await readRubrics({ db }, id)).at(-1)
    if (latest && contentOf(latest) === contentOf(draft)) return latest
    if (latest && base !== undefined && base !== latest.version)
      throw new UserError(
        `Version ${latest.version} of ${latest.name} was saved while you edited version ${base}.`,
      )
    if (latest && latest.appliesTo !== draft.appliesTo)
      throw new UserError(
        `A new version of ${latest.name} must apply to the same thing. Save it under another id.`,
      )
    const rubric = { ...draft, id, version: (latest?.version ?? 0) + 1 }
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
    const versions = await readRubrics(store, id)
    const stored = versions.find(({ version }) => version === rubric.version)
    if (
      stored ? contentOf(stored) === content : versions.every((each) => each.appliesTo === rubric.appliesTo)
    )
      return { id, isNew: !stored }
  }
}
