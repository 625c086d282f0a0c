import { setImmediate as breathe } from 'node:timers/promises'
import { UserError } from '@/server/common/control'
import { whole } from '@/server/common/figures'
import type { Anchor, Branch } from '@/server/engine/edits'
import type { Skeleton } from '@/server/engine/log'
import { loadSkeleton, readEntries } from '@/server/store/log-contents'
import { readBranches } from '@/server/store/logs'
import { getRubric } from '@/server/store/rubrics'
import type { Store } from '@/server/store/store'
import { pageOfRuns, WHOLE_PAGE } from '@/server/store/table/page'
import { restoreTexts } from '@/server/store/texts'
import { subjectKey } from '../shared/grade'
import { LARGEST_QUEUE, type QueueDraft } from '../shared/queue'
import type { Rubric, SubjectKind } from '../shared/rubrics'
import { versionAnchor } from '../shared/version'
import { insertQueue, type NewItem } from '../store/queues'

interface Found {
  readonly logId: string
  readonly target?: Anchor
  readonly versus?: string
}

const LACKS: Readonly<Record<SubjectKind, string>> = {
  'memory-call': 'a memory call or a summary',
  step: 'a step',
  run: 'a log',
  pair: 'a branch to compare',
}

/** A sliding window and an eviction follow a rule, so there is nothing in them to judge. */
function gradable({ events, lanes }: Skeleton, kind: SubjectKind, isBranch: boolean): number[] {
  const auxiliary = new Set(lanes.filter((lane) => lane.kind === 'auxiliary').map(({ id }) => id))
  return events.flatMap((event) => {
    const isOwn = isBranch
      ? event.origin === 'edit' || event.origin === 'replayed'
      : event.origin !== 'inherited'
    const fits =
      kind === 'step'
        ? event.kind === 'message' && event.role === 'assistant' && event.tag !== 'demo'
        : event.kind === 'replace' && event.cause !== 'window' && event.cause !== 'eviction'
    return isOwn && fits && !auxiliary.has(event.lane) ? [event.id] : []
  })
}

/** The gradable events of a recorded run, followed by those that each of its branches adds. */
async function eventsOf(store: Store, runId: string, kind: SubjectKind): Promise<Found[]> {
  const found = new Map<string, Found>()
  for (const logId of [runId, ...(await readBranches(store, runId)).map(({ id }) => id)]) {
    const numbers = gradable(await loadSkeleton(store, logId), kind, logId !== runId)
    if (numbers.length === 0) continue
    const entries = [...(await readEntries(store, logId, numbers)).values()]
    await restoreTexts(store, entries)
    for (const entry of entries) {
      const target = entry.kind === 'item' ? undefined : versionAnchor(entry)
      if (target && !found.has(target.id + target.hash)) found.set(target.id + target.hash, { logId, target })
    }
  }
  return [...found.values()]
}

/** Each branch against its parent, and against the sibling before it. */
const pairsOf = (runId: string, branches: readonly Branch[]): Found[] =>
  branches.flatMap(({ id: versus, parent }, index) => {
    const sibling = branches.slice(0, index).findLast((other) => other.parent === parent)
    return [parent ?? runId, ...(sibling ? [sibling.id] : [])].map((logId) => ({ logId, versus }))
  })

async function itemsOfRun(store: Store, runId: string, rubric: Rubric): Promise<NewItem[]> {
  const kind = rubric.appliesTo
  const found: Found[] =
    kind === 'run'
      ? [{ logId: runId }]
      : kind === 'pair'
        ? pairsOf(runId, await readBranches(store, runId))
        : await eventsOf(store, runId, kind)
  return found.map(({ logId, target, versus }) => ({
    runId,
    logId,
    subject: subjectKey({ target, versus, rubric: rubric.id, rubricVersion: rubric.version }),
    hash: target?.hash ?? null,
    versus: versus ?? null,
  }))
}

/** Makes a queue of all that the rubric's latest version applies to in the runs that now pass the filter. */
export async function createQueue(store: Store, draft: QueueDraft): Promise<string> {
  const rubric = await getRubric(store, draft.rubric)
  if (draft.filter.deleted) throw new UserError('Deleted runs cannot be graded. Restore them first.')
  const order = { sort: 'createdAt', descending: false, ...WHOLE_PAGE } as const
  const { ids } = await pageOfRuns(store, { filter: draft.filter, ...order })
  if (ids.length === 0) throw new UserError('No run passes this filter.')
  const items: NewItem[] = []
  for (const runId of ids) {
    for (const item of await itemsOfRun(store, runId, rubric)) items.push(item)
    if (items.length > LARGEST_QUEUE)
      throw new UserError(
        `A queue holds at most ${whole(LARGEST_QUEUE)} items. Narrow the filter, or take a sample.`,
      )
    await breathe()
  }
  if (items.length === 0)
    throw new UserError(
      `None of these runs has ${LACKS[rubric.appliesTo]}, which "${rubric.name}" applies to.`,
    )
  return insertQueue(store, { ...draft, rubricVersion: rubric.version }, items)
}
