import { dollars } from '@/server/common/figures'
import { BREAK_LABELS } from '@/server/engine/cache'
import { peakOf } from '../axis'
import { diamond, fitted, triangle } from '../marks'
import type { CallColumn } from './model'
import type { Frame, Track } from './track'

const recomputedShare = ({ call }: CallColumn): number =>
  call.promptTokens > 0 ? Math.max(0, 1 - call.cachedTokens / call.promptTokens) : 0

const costOf = ({ call }: CallColumn): number => call.cost ?? 0

/** Bars from the bottom of a track, for a value from 0 to 1. A value above 0 gets a pixel at least. */
export function barBoxes(
  { model, bars }: Frame,
  top: number,
  height: number,
  share: (column: CallColumn) => number,
): number[] {
  return bars.flatMap((bar) => {
    const value = share(peakOf(bar, model.columns, share))
    const size = Math.max(1, value * height)
    return value > 0 ? [bar.x, top + height - size, bar.width, size] : []
  })
}

/** In pixels: what a track leaves free of bars for its label. */
export const LABEL_ROOM = 10

/** A figure beside a column's bar, on the side that has room. */
export function labelColumn({ model, scale, marks }: Frame, of: CallColumn, text: string, y: number): void {
  const column = model.columns.indexOf(of)
  const flips = scale.edge(column + 1) > scale.right - 56
  const x = flips ? scale.edge(column) - 4 : scale.edge(column + 1) + 4
  if (scale.shows(x))
    marks.push({ type: 'label', text, x, y, fill: 'muted', anchor: flips ? 'end' : 'start' })
}

/** Each call's prompt as a whole bar: grey for the cached part, and orange for the recomputed. */
export const cacheTrack: Track = {
  label: 'recomputed',
  height: () => 18,
  draw(frame, top, height) {
    frame.marks.push(
      { type: 'rects', boxes: barBoxes(frame, top, height, () => 1), fill: 'line' },
      { type: 'rects', boxes: barBoxes(frame, top, height, recomputedShare), fill: 'recomputed' },
    )
  },
}

export const costTrack: Track = {
  label: 'cost',
  height: ({ columns }) => (columns.some((column) => costOf(column) > 0) ? 14 + LABEL_ROOM : 0),
  draw(frame, top, height) {
    const { model, marks } = frame
    const dearest = peakOf({ from: 0, to: model.columns.length - 1 }, model.columns, costOf)
    marks.push({
      type: 'rects',
      boxes: barBoxes(
        frame,
        top + LABEL_ROOM,
        height - LABEL_ROOM,
        (column) => costOf(column) / costOf(dearest),
      ),
      fill: 'system',
    })
    labelColumn(frame, dearest, dollars(dearest.call.cost, dearest.call.costSource), top + 3)
  },
}

interface Note {
  readonly column: number
  readonly label: string
}

/** A glyph for each note, and its label where there is room before the next. */
export function drawNotes(
  frame: Frame,
  notes: readonly Note[],
  y: number,
  glyph: typeof diamond,
  clickable: boolean,
): void {
  const { scale, marks, regions } = frame
  const groups: { x: number; column: number; labels: Set<string> }[] = []
  for (const { column, label } of notes.toSorted((a, b) => a.column - b.column)) {
    const x = scale.middle(column)
    const last = groups.at(-1)
    if (last && x - last.x < 10) last.labels.add(label)
    else if (scale.shows(x)) groups.push({ x, column, labels: new Set([label]) })
  }
  marks.push({ type: 'path', d: groups.map(({ x }) => glyph(x, y)).join(''), fill: 'warning' })
  groups.forEach(({ x, column, labels }, index) => {
    const title = [...labels].join(', ')
    const text = fitted(title, (groups[index + 1]?.x ?? scale.right + 12) - x - 18)
    if (text) marks.push({ type: 'label', text, x: x + 8, y, fill: 'warning' })
    if (clickable)
      regions.push({ x: x - 6, y: y - 7, width: 12, height: 14, title, target: { kind: 'finding', column } })
  })
}

export const breakTrack: Track = {
  label: 'cache breaks',
  height: ({ columns }) => (columns.some(({ call }) => call.cacheBreak) ? 12 : 0),
  draw(frame, top, height) {
    const notes = frame.model.columns.flatMap(({ call }, column) =>
      call.cacheBreak ? [{ column, label: BREAK_LABELS[call.cacheBreak.cause] }] : [],
    )
    drawNotes(frame, notes, top + height / 2, diamond, false)
  },
}

export const findingTrack: Track = {
  label: 'findings',
  height: ({ columnOf }, { findings }) => (findings?.some(({ call }) => columnOf.has(call)) ? 12 : 0),
  draw(frame, top, height) {
    const notes = (frame.findings ?? []).flatMap(({ call, label }) => {
      const column = frame.model.columnOf.get(call)
      return column === undefined ? [] : [{ column, label }]
    })
    drawNotes(frame, notes, top + height / 2, triangle, true)
  },
}
