import { UserError } from '@/server/common/control'
import { anchorOf } from '@/server/engine/edits'
import { MAIN_LANE, type EntryNumber } from '@/server/engine/log'
import { loadLog } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import { sharedRead } from '@/server/store/together'
import {
  drawLog,
  loadRun,
  textsOf,
  withTexts,
  type BareExhibit,
  type Exhibit,
  type PaneName,
  type Text,
} from '../exhibit'
import { pairLayout } from '../shared/exhibit'
import { findVersion } from '../shared/version'
import { openItem, type ItemKey, type OpenItem } from './item'

function logsOf({ row: { logId, versus }, swapped }: OpenItem): Record<PaneName, string> {
  const other = versus ?? logId
  return swapped ? { lead: other, beside: logId } : { lead: logId, beside: other }
}

export async function textsOfItem(
  store: Store,
  { pane, numbers, whole, ...key }: ItemKey & { pane: PaneName; numbers: number[]; whole: boolean },
): Promise<Text[]> {
  return textsOf(store, logsOf(await openItem(store, key))[pane], numbers, whole)
}

async function drawPair(store: Store, logs: Record<PaneName, string>): Promise<BareExhibit> {
  const told = async (id: string): Promise<{ number: EntryNumber; lane: string; hash: string }[]> =>
    (await loadLog(store, id)).events.flatMap((event, number) =>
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

async function drawItem(store: Store, item: OpenItem, width: number): Promise<Exhibit> {
  const logs = logsOf(item)
  const { row, target } = item
  const shown = { ...logs, runId: row.runId }
  if (row.versus !== null) return withTexts(store, shown, await drawPair(store, logs))
  const number = target && findVersion(await loadLog(store, row.logId), target)
  if (target && number === undefined)
    throw new UserError('This item was rewritten or removed after the queue was made. Skip it, or flag it.')
  return withTexts(store, shown, await drawLog(store, row.logId, number, width))
}

/** `width` is that of the timeline, in CSS pixels. */
export async function exhibitOf(
  store: Store,
  { width, ...key }: ItemKey & { width: number },
): Promise<Exhibit> {
  const item = await openItem(store, key)
  return sharedRead(store, ['exhibit', key.id, key.position, item.swapped, width], () =>
    drawItem(store, item, width),
  )
}
