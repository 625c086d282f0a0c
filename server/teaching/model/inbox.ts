import { placeOf, type Edit } from '@/server/engine/edits'
import { BARE_PAIRING, Steps, type Bare } from '@/server/engine/log'
import { drawLog, withTexts, type BareExhibit, type Exhibit } from '@/server/grading/exhibit'
import { blindfoldOf } from '@/server/store/blind-grading'
import { loadLog, loadSkeleton } from '@/server/store/log-contents'
import { getLog, readBranches } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { isUnattended } from '../shared/proposal'
import { pageOfOpenProposals, readProposals, type StoredProposal } from '../store/proposals'
import { placeProposal, type OpenProposal } from './review'
import { isHidden, visibleProposal } from './verdicts'

/** How many are listed. More move up as these are dealt with. */
const LISTED = 200

export interface InboxRow {
  readonly id: string
  readonly runId: string
  /** The run's name. */
  readonly run: string
  /** The kind of edit, or the rubric's id. */
  readonly what: string
}

export interface Inbox {
  /** Oldest first, so a series is in its order. */
  readonly rows: InboxRow[]
  /** How many proposals are open, not counting those that were found to be withheld. */
  readonly total: number
  /** How many proposed grades are hidden, because a queue may still ask the caller to grade the same thing. */
  readonly withheld: number
}

/** The project's open proposals, from all its runs. */
export async function readInbox(store: Store): Promise<Inbox> {
  const rows: InboxRow[] = []
  // Each page sorts all that are open, so pages double while those that are withheld are passed over.
  for (let offset = 0, limit = LISTED, withheld = 0; ; offset += limit, limit *= 2) {
    const { proposals, total } = await pageOfOpenProposals(store, offset, limit)
    const isWithheld = await blindfoldOf(store, [...new Set(proposals.map(({ runId }) => runId))])
    for (const stored of proposals) {
      const { id, runId, run, proposal } = stored
      if (isHidden(isWithheld, stored)) withheld++
      else
        rows.push({ id, runId, run, what: proposal.kind === 'edit' ? proposal.edit.kind : proposal.rubric })
    }
    if (rows.length >= LISTED || offset + limit >= total)
      return { rows: rows.slice(0, LISTED), total: total - withheld, withheld }
  }
}

/** The log that a proposal belongs on: the branch that took the latest of its series, or else the log that the model read. */
async function homeOf(store: Store, { id, batch, runId, logId, proposal }: StoredProposal): Promise<string> {
  if (proposal.kind !== 'edit') return logId
  const branches = await readBranches(store, runId)
  const homes = (await readProposals(store, { batch })).flatMap((other) => {
    const editId = other.id !== id && other.proposal.kind === 'edit' ? other.proposal.edit.id : undefined
    const isHome = (edit: Edit): boolean => edit.id === editId && !isUnattended(edit)
    return branches.find(({ edits }) => edits.some(isHome))?.id ?? []
  })
  return homes.at(-1) ?? logId
}

export interface InboxItem {
  readonly proposal: OpenProposal
  /** The log that its numbers belong to, and that accepting it changes or branches from. */
  readonly log: {
    readonly id: string
    readonly name: string
    readonly revision: number
    readonly isBranch: boolean
  }
  readonly exhibit: Exhibit
}

async function draw(
  store: Store,
  logId: string,
  { draft, grade }: OpenProposal,
  width: number,
): Promise<BareExhibit> {
  if (!draft || !('afterStep' in draft) || draft.replaces !== undefined)
    return drawLog(store, logId, draft?.replaces ?? grade?.target, width)
  const skeleton = await loadSkeleton(store, logId)
  const place = placeOf<Bare>(skeleton, draft, BARE_PAIRING)
  const reply = Steps.of<Bare>(skeleton, BARE_PAIRING).replies(draft.lane)[draft.afterStep - 1]
  return drawLog(store, logId, reply, width, place.ok ? place.value.range : [])
}

/** A proposal beside what it is about. `width` is that of the timeline, in CSS pixels. */
export async function inboxItem(store: Store, id: string, width: number): Promise<InboxItem> {
  const stored = await visibleProposal(store, id)
  const log = await getLog(store, await homeOf(store, stored))
  const proposal = await placeProposal(store, await loadLog(store, log.id), stored)
  const shown = { runId: log.runId, lead: log.id, beside: log.id }
  return {
    proposal,
    log: { id: log.id, name: log.name, revision: log.revision, isBranch: log.parentId !== null },
    exhibit: await withTexts(store, shown, await draw(store, log.id, proposal, width)),
  }
}
