import { anchorOf, findAnchor } from '@/server/engine/anchor'
import { UserError } from '@/server/engine/control'
import { findingLabel, type Finding } from '@/server/engine/findings/finding'
import {
  memoryCallLayout,
  pairLayout,
  runLayout,
  stepLayout,
  type Labelled,
  type Layout,
  type Section,
} from '@/server/engine/grading/exhibit'
import { callFor } from '@/server/engine/locate'
import { isObservation } from '@/server/engine/message'
import { profiled } from '@/server/engine/profiled'
import { timelineModel } from '@/server/engine/timeline/model'
import { sceneOf } from '@/server/engine/timeline/scene'
import type { Picture } from '@/server/engine/timeline/svg'
import { MAIN_LANE } from '@/server/engine/trajectory'
import { contentsOf, type ShownPart } from '@/server/runs/contents'
import { loadSkeleton, loadTrajectory, readPart } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { openItem, type ItemKey, type OpenItem } from './item'

const TIMELINE_HEIGHT = 210
/** Characters of each text that come with an item. The rest comes when it is unfolded. */
const FIRST_LIMIT = 20_000

/** The two panes. In a pair each shows its own log. */
export const PANES = ['lead', 'beside'] as const
export type PaneName = (typeof PANES)[number]

export interface Text {
  readonly number: number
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

function logsOf({ row: { logId, versus }, swapped }: OpenItem): Record<PaneName, string> {
  const other = versus ?? logId
  return swapped ? { lead: other, beside: logId } : { lead: logId, beside: other }
}

/** The id of an injected call would give its branch away. */
const withoutIds = (part: ShownPart): ShownPart =>
  part.type === 'tool_call'
    ? { ...part, id: '' }
    : part.type === 'tool_result'
      ? { ...part, callId: '' }
      : part

async function textsOf(
  store: Store,
  logId: string,
  numbers: readonly number[],
  limit?: number,
): Promise<Text[]> {
  return (await contentsOf(store, logId, numbers, limit)).flatMap((content) =>
    'parts' in content
      ? { number: content.number, isOutput: isObservation(content), parts: content.parts.map(withoutIds) }
      : [],
  )
}

export async function textsOfItem(
  store: Store,
  { pane, numbers, whole, ...key }: ItemKey & { pane: PaneName; numbers: number[]; whole: boolean },
): Promise<Text[]> {
  return textsOf(store, logsOf(await openItem(store, key))[pane], numbers, whole ? undefined : FIRST_LIMIT)
}

const loadRun = async (store: Store, id: string): Promise<Labelled> => ({
  ...profiled(await loadSkeleton(store, id)),
  labels: await readPart(store, id, 'labels'),
})

type Drawn = Omit<Exhibit, 'run' | 'texts'>

async function drawPair(store: Store, logs: Record<PaneName, string>): Promise<Drawn> {
  const told = async (id: string): Promise<{ number: number; lane: string; hash: string }[]> =>
    (await loadTrajectory(store, id)).events.flatMap((event, number) =>
      event.kind === 'message' || event.kind === 'replace'
        ? { number, lane: event.lane, hash: anchorOf(event).hash }
        : [],
    )
  const [a, b] = [await told(logs.lead), await told(logs.beside)]
  let shared = 0
  while (shared < a.length && a[shared]?.hash === b[shared]?.hash) shared++
  const layout = pairLayout(
    { run: await loadRun(store, logs.lead), fork: a[shared]?.number ?? Infinity },
    { run: await loadRun(store, logs.beside), fork: b[shared]?.number ?? Infinity },
    (a[shared] ?? b[shared])?.lane ?? MAIN_LANE,
  )
  return { ...layout, findings: [] }
}

/** The run's timeline, with a band at the call that is graded. */
function drawTimeline(
  run: Labelled,
  lane: string,
  all: readonly Finding[],
  call: number | undefined,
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

async function drawOne(store: Store, { row: { logId }, target }: OpenItem, width: number): Promise<Drawn> {
  const number = target && findAnchor(await loadTrajectory(store, logId), target)
  if (target && number === undefined)
    throw new UserError('This item is no longer in its log. Skip it, or flag it.')
  const run = await loadRun(store, logId)
  const all = await readPart(store, logId, 'findings')
  const lane = run.skeleton.events[number ?? -1]?.lane ?? run.skeleton.lanes[0]?.id ?? MAIN_LANE
  const call = number === undefined ? undefined : callFor(run, number)?.event.id
  const compaction = run.outline.compactions.find(({ event }) => event.id === number)
  const layout = compaction
    ? memoryCallLayout(run, compaction)
    : number === undefined
      ? runLayout(run, lane)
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

/** `width` is that of the timeline, in CSS pixels. */
export async function exhibitOf(
  store: Store,
  { width, ...key }: ItemKey & { width: number },
): Promise<Exhibit> {
  const item = await openItem(store, key)
  const logs = logsOf(item)
  const drawn = item.row.versus === null ? await drawOne(store, item, width) : await drawPair(store, logs)
  return {
    ...drawn,
    run: (await getLog(store, item.row.runId)).name,
    texts: {
      lead: await textsOf(store, logs.lead, openNumbers([drawn.lead]), FIRST_LIMIT),
      beside: await textsOf(store, logs.beside, openNumbers(drawn.beside), FIRST_LIMIT),
    },
  }
}
