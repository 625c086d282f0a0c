import { LRUCache } from 'lru-cache'
import type { Picture } from '@/server/charts/svg'
import { timelineModel } from '@/server/charts/timeline/model'
import { sceneOf } from '@/server/charts/timeline/scene'
import { callFor, profiled } from '@/server/engine/analysis'
import { findingLabel, type Finding } from '@/server/engine/findings'
import { isObservation, MAIN_LANE, type EntryNumber, type EventNumber } from '@/server/engine/log'
import { contentsOf, type ShownPart } from '@/server/runs/contents'
import { loadFindings, loadLabels, loadSkeleton, logVersionOf } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import {
  memoryCallLayout,
  proposedLayout,
  runLayout,
  stepLayout,
  type Labelled,
  type Layout,
  type Section,
} from './shared/exhibit'

// What a person is shown of one thing to judge, in a queue or in the inbox of proposals.

const TIMELINE_HEIGHT = 210
/** Characters of each text that come with an item. The rest comes when it is unfolded. */
const FIRST_LIMIT = 20_000

/** The two panes. In a pair each shows its own log. */
export const PANES = ['lead', 'beside'] as const
export type PaneName = (typeof PANES)[number]

export interface Text {
  readonly number: EntryNumber
  readonly isOutput: boolean
  readonly parts: ShownPart[]
}

/** All that the grading screen draws at first, so that an item that was fetched ahead shows with no request. */
export interface Exhibit extends Layout {
  readonly run: string
  /** Where the run's page shows it. Absent for a pair, since the page would say which branch is which. */
  readonly href?: string
  readonly timeline?: Picture
  readonly findings: readonly Finding[]
  readonly texts: Readonly<Record<PaneName, Text[]>>
}

/** Removes the ids of tool calls, since that of an injected call would tell a blind grader which branch it is in. */
const withoutIds = (part: ShownPart): ShownPart =>
  part.type === 'tool_call'
    ? { ...part, id: '' }
    : part.type === 'tool_result'
      ? { ...part, callId: '' }
      : part

export async function textsOf(
  store: Store,
  logId: string,
  numbers: readonly number[],
  whole = false,
): Promise<Text[]> {
  return (await contentsOf(store, logId, numbers, whole ? undefined : FIRST_LIMIT)).flatMap((content) =>
    'parts' in content
      ? { number: content.number, isOutput: isObservation(content), parts: content.parts.map(withoutIds) }
      : [],
  )
}

/** A queue's items come run by run, and each goes to several people. Sized in events. */
const recent = new LRUCache<string, Labelled>({
  maxSize: 50_000,
  sizeCalculation: ({ skeleton }) => skeleton.events.length + 1,
  ttl: 60_000,
  ttlAutopurge: true,
})

/** The result is shared with other callers: do not change it. */
export async function loadRun(store: Store, id: string): Promise<Labelled> {
  const version = await logVersionOf(store, id)
  const run = recent.get(version) ?? {
    ...profiled(await loadSkeleton(store, id)),
    labels: await loadLabels(store, id),
  }
  recent.set(version, run)
  return run
}

export type BareExhibit = Omit<Exhibit, 'run' | 'texts'>

/** The run's timeline, with a band at the call that is graded. */
function drawTimeline(
  run: Labelled,
  lane: string,
  all: readonly Finding[],
  call: EventNumber | undefined,
  width: number,
): Picture {
  const model = timelineModel(run, { lane })
  const findings = all.map((finding) => ({
    call: finding.call,
    label: findingLabel(finding.kind).toLowerCase(),
  }))
  const { height, marks, scale, top, bottom } = sceneOf(model, {
    width,
    height: TIMELINE_HEIGHT,
    budget: run.skeleton.budget,
    findings,
  })
  const column = model.columnOf.get(call ?? -1)
  if (column === undefined) return { width, height, marks }
  const pixels = (scale.right - scale.left) / model.columns.length
  const boxes = [scale.left + column * pixels, top, Math.max(3, pixels), bottom - top]
  return { width, height, marks: [...marks, { type: 'rects', boxes, fill: 'accent', opacity: 0.22 }] }
}

/** The event with this number, or else the whole log. With `range`, a call is proposed after that step. */
export async function drawLog(
  store: Store,
  logId: string,
  number: EntryNumber | undefined,
  width: number,
  range?: readonly number[],
): Promise<BareExhibit> {
  const run = await loadRun(store, logId)
  const all = await loadFindings(store, logId)
  const lane = run.skeleton.events[number ?? -1]?.lane ?? run.skeleton.lanes[0]?.id ?? MAIN_LANE
  const call = number === undefined ? undefined : callFor(run, number)?.event.id
  const compaction = run.outline.compactions.find(({ event }) => event.id === number)
  const layout = compaction
    ? memoryCallLayout(run, compaction)
    : number === undefined
      ? runLayout(run, lane)
      : range
        ? proposedLayout(run, lane, number, range)
        : stepLayout(run, lane, number)
  return {
    ...layout,
    href: `/runs/${logId}${number === undefined ? '' : `?item=${number}`}`,
    timeline: drawTimeline(run, lane, all, call, width),
    findings: all.filter(
      (finding) =>
        number === undefined || (compaction ? finding.compaction === number : finding.call === call),
    ),
  }
}

const openNumbers = (sections: readonly Section[]): number[] =>
  sections.flatMap(({ entries }) => entries.flatMap(({ open, numbers }) => (open ? numbers : [])))

/** Adds the run's name, and the texts that are open at first, each from its pane's log. */
export const withTexts = async (
  store: Store,
  { runId, lead, beside }: Record<PaneName | 'runId', string>,
  drawn: BareExhibit,
): Promise<Exhibit> => ({
  ...drawn,
  run: (await getLog(store, runId)).name,
  texts: {
    lead: await textsOf(store, lead, openNumbers([drawn.lead])),
    beside: await textsOf(store, beside, openNumbers(drawn.beside)),
  },
})
