import { group } from 'd3-array'
import { must } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { methodOf, type Edit } from '@/server/engine/edits'
import { MAIN_LANE, textOf } from '@/server/engine/log'
import { doubtsAbout } from '@/server/evaluation/evidence'
import type { Grade } from '@/server/grading/shared/grade-schema'
import { selectedLogs, type Selection } from '@/server/runs/selection'
import { readGrades, visibleGrades } from '@/server/store/grades'
import { readEntries } from '@/server/store/log-contents'
import { PAGE_LENGTH } from '@/server/store/log-packing'
import type { Store } from '@/server/store/store'
import { matchingRunIds } from '@/server/store/table/filter'
import type { Proposed, Writer } from './shared/example'
import { readFamilies, type SourceRow } from './store/sources'

/** An edit without its texts, but for a teacher's reasoning. */
export interface EditNote {
  readonly id: string
  readonly kind: Edit['kind']
  /** The id of the memory call that it corrects: the reply, or its op. */
  readonly replaces: string | undefined
  /** For a new call of a memory tool: the id of the reply that it follows. */
  readonly callsAfter: string | undefined
  readonly think: string | undefined
  /** Absent for a replay, whose calls name their model. */
  readonly by: (Proposed & Pick<Writer, 'author'>) | undefined
  /** For a replay: the ids of its replies, and whether it came to an end. */
  readonly replies: readonly string[]
  readonly ended: boolean
}

/** What is known of a run or a branch before its text is read. */
export interface SelectedLog extends Omit<SourceRow, 'edits' | 'task'> {
  readonly task: string
  readonly parent: SelectedLog | undefined
  /** The run, then its branches, with a parent before its own. */
  readonly family: readonly SelectedLog[]
  /** False for one that is here only as a relative of one that the recipe selects. */
  readonly selected: boolean
  readonly edits: readonly EditNote[]
  readonly grades: readonly Grade[]
  /** Why the tests, or the lack of them, speak against its edits or those that it grew from. */
  readonly doubt?: string | undefined
}

export interface Entries {
  /** By task, then by name, so that the order does not depend on that of import. */
  readonly entries: readonly SelectedLog[]
  /** Grades that a queue still hides from the person who builds. They play no part. */
  readonly withheld: number
}

export const runOf = (entry: SelectedLog): SelectedLog => must(entry.family[0])

/** An entry and those that it grew from, the run first. */
export const lineOf = (entry: SelectedLog): SelectedLog[] => [
  ...(entry.parent ? lineOf(entry.parent) : []),
  entry,
]

/** `author` is its branch's. */
export const noteOf = (edit: Edit, author: string | null): EditNote => ({
  id: edit.id,
  kind: edit.kind,
  replaces: 'replaces' in edit ? edit.replaces?.id : undefined,
  callsAfter: 'after' in edit && methodOf(edit.kind) ? edit.after?.id : undefined,
  think: 'think' in edit ? edit.think : undefined,
  by:
    edit.kind === 'replay'
      ? undefined
      : { author: edit.author ?? author, proposedBy: edit.model, review: edit.review },
  replies:
    'events' in edit
      ? edit.events.flatMap((event) => (event.kind === 'call' ? (event.reply ?? []) : []))
      : [],
  ended: 'ending' in edit && edit.ending !== undefined,
})

/** Runs without a task id are of one task if they were asked the same. A long text counts by its stored digest. */
async function requestKey(store: Store, runId: string): Promise<string> {
  const numbers = Array.from({ length: PAGE_LENGTH }, (_, number) => number)
  const messages = [...(await readEntries(store, runId, numbers)).values()].flatMap((entry) =>
    entry.kind === 'message' && entry.lane === MAIN_LANE && entry.tag !== 'demo' ? [entry] : [],
  )
  const firstReply = messages.findIndex(({ role }) => role === 'assistant')
  const asked = messages
    .slice(0, firstReply < 0 ? undefined : firstReply)
    .filter(({ role }) => role === 'user')
  return `request-${hashText(asked.map(({ parts }) => textOf(parts)).join('\n') || runId)}`
}

function familyOf(
  rows: readonly SourceRow[],
  task: string,
  grades: readonly Grade[],
  doubts: ReadonlyMap<string, string>,
  isSelected: (row: SourceRow) => boolean,
): SelectedLog[] {
  const family: SelectedLog[] = []
  const children = group(rows, ({ parentId }) => parentId)
  const add = (row: SourceRow, parent: SelectedLog | undefined): void => {
    const own = grades.filter(({ branch = row.runId }) => branch === row.id)
    const entry = {
      ...row,
      task,
      parent,
      family,
      selected: isSelected(row),
      edits: row.edits.map((edit) => noteOf(edit, row.author)),
      grades: own,
      // A person who edits such a branch further has made it theirs, so only its resumes share the doubt.
      doubt:
        doubts.get(row.id) ?? (row.edits.every(({ kind }) => kind === 'replay') ? parent?.doubt : undefined),
    }
    family.push(entry)
    for (const child of children.get(row.id) ?? []) add(child, entry)
  }
  for (const run of children.get(null) ?? []) add(run, undefined)
  return family
}

const compareText = (a: string | null, b: string | null): number =>
  a === b ? 0 : (a ?? '') < (b ?? '') ? -1 : 1

function compareRuns([a]: readonly SelectedLog[], [b]: readonly SelectedLog[]): number {
  const fields = ['task', 'name', 'attempt', 'id'] as const
  return fields.reduce((order, field) => order || compareText(must(a)[field], must(b)[field]), 0)
}

export type Branches = 'all' | 'none' | 'only'

/** The selected runs with their branches. A branch that is named by its id is selected without its relatives. */
export async function entriesOf(
  store: Store,
  selection: Selection,
  branches: Branches,
  onProgress?: (done: number, total: number) => Promise<void>,
): Promise<Entries> {
  const named = selection.ids && (await selectedLogs(store, selection))
  const runIds = named
    ? [...new Set(named.map(({ runId }) => runId))]
    : await matchingRunIds(store, selection.filter ?? {})
  const wanted = new Set(selection.ids ?? runIds)
  const isSelected = ({ id, runId }: SourceRow): boolean =>
    (wanted.has(id) || wanted.has(runId)) && branches !== (id === runId ? 'only' : 'none')

  const families: SelectedLog[][] = []
  let withheld = 0
  for await (const rows of readFamilies(store, runIds)) {
    for (const [runId, related] of group(rows, (row) => row.runId)) {
      const stored = await readGrades(
        store,
        related.map(({ id }) => id),
      )
      const grades = await visibleGrades(store, runId, stored)
      const run = must(related.find(({ id }) => id === runId))
      const task = run.task ?? (await requestKey(store, runId))
      withheld += stored.length - grades.length
      const edited = related.map(({ id, parentId, edits }) => ({ id, parent: parentId, edits }))
      families.push(familyOf(related, task, grades, await doubtsAbout(store, run, edited), isSelected))
    }
    await onProgress?.(families.length, runIds.length)
  }
  return {
    entries: families
      .sort(compareRuns)
      .flat()
      .filter(({ selected }) => selected),
    withheld,
  }
}
