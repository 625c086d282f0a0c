import { counted } from '@/server/common/figures'
import { laneTitle } from '@/server/engine/analysis'
import { stepsNamed } from '@/server/engine/log'
import { fitted, tenth, widthOf } from '../marks'
import type { Colour } from '../palette'
import type { CompressionRange, Stretch } from './model'
import type { ClickTarget, Frame, Track } from './track'

const ROW = 17
const MOST_ROWS = 4

/** The first free row for each stretch. Past the limit they share the last row. */
function rowsOf(stretches: readonly Stretch[]): number[] {
  const ends: number[] = []
  return stretches.map(({ from, to }) => {
    const free = ends.findIndex((end) => end < from)
    const row = Math.min(free < 0 ? ends.length : free, MOST_ROWS - 1)
    ends[row] = Math.max(to, ends[row] ?? 0)
    return row
  })
}

/** A range keeps its row clear as far as its tail goes. */
const withTails = (ranges: readonly CompressionRange[]): Stretch[] =>
  ranges.map(({ from, to, at }) => ({ from, to: Math.max(to, at - 1) }))

const heightOf = (stretches: readonly Stretch[]): number =>
  rowsOf(stretches).reduce((most, row) => Math.max(most, row + 1), 0) * ROW

interface Pill {
  readonly stretch: Stretch
  readonly y: number
  readonly label: string
  readonly title: string
  readonly target: ClickTarget
  readonly colours: readonly [fill: Colour, text: Colour]
}

function pill({ scale, marks, regions }: Frame, { stretch, y, label, title, target, colours }: Pill): void {
  const box = scale.box(stretch)
  if (!box) return
  const height = ROW - 2
  marks.push({
    type: 'rects',
    boxes: [box.x, y, Math.max(2, box.width - 1), height],
    fill: colours[0],
    radius: 3,
  })
  const text = fitted(label, box.width - 8)
  if (text) marks.push({ type: 'label', text, x: box.x + 5, y: y + height / 2, fill: colours[1] })
  regions.push({ ...box, y, height, target, title })
}

/** Each compaction over the steps that it replaced, with a tail to the first call that saw the result. */
export const compressionTrack: Track = {
  label: 'compression',
  height: ({ ranges }) => heightOf(withTails(ranges)),
  draw(frame, top) {
    const { model, scale, marks } = frame
    const rows = rowsOf(withTails(model.ranges))
    const placed = model.ranges.map((range, index) => ({ range, y: top + (rows[index] ?? 0) * ROW }))
    const tails = placed.map(({ range, y }) => {
      const [from, to] = [
        Math.max(scale.left, scale.edge(range.to + 1)),
        Math.min(scale.right, scale.edge(range.at)),
      ]
      return to - from > 3 ? `M${tenth(from)} ${y + 7.5}H${tenth(to)}${to < scale.right ? 'm0-4v8' : ''}` : ''
    })
    marks.push({ type: 'path', d: tails.join(''), stroke: 'summary' })
    for (const { range, y } of placed) {
      const { label, compaction } = range
      const title = `${label} · ${stepsNamed(compaction.span)}`
      pill(frame, {
        stretch: range,
        y,
        label,
        title,
        target: { kind: 'compaction', id: compaction.event.id },
        colours: ['fold', 'fold-text'],
      })
    }
  },
}

export const laneTrack: Track = {
  label: 'other lanes',
  height: ({ lanes }) => heightOf(lanes),
  draw(frame, top) {
    const { model, scale, marks } = frame
    const rows = rowsOf(model.lanes)
    model.lanes.forEach((other, index) => {
      const y = top + (rows[index] ?? 0) * ROW
      const label = `${laneTitle(other.lane)} · ${counted(other.calls.length, 'call')}`
      const kind = other.lane.kind === 'subagent' ? 'sub-agent' : other.lane.kind
      pill(frame, {
        stretch: other,
        y,
        label,
        title: `${kind}: ${label}`,
        target: { kind: 'lane', id: other.lane.id },
        colours: ['line-strong', 'text'],
      })
      // Most lanes run within one call of their parent, so their names go beside them.
      const box = scale.box(other)
      const next = model.lanes.find((_, later) => later > index && rows[later] === rows[index])
      const room = box
        ? Math.min(scale.right, next ? scale.edge(next.from) : Infinity) - box.x - box.width - 10
        : 0
      const text = box && !fitted(label, box.width - 8) ? fitted(label, room) : ''
      if (box && text)
        marks.push({ type: 'label', text, x: box.x + box.width + 4, y: y + 7.5, fill: 'muted' })
    })
  },
}

function hiddenTrack(label: string, released: boolean): Track {
  return {
    label,
    height: ({ masked }) => (masked.some((span) => span.released === released) ? 9 : 0),
    draw({ model, bars, marks }, top, height) {
      const columns = new Set(
        model.masked.filter((span) => span.released === released).map(({ column }) => column),
      )
      const boxes = bars.flatMap(({ from, to, x, width }) => {
        for (let column = from; column <= to; column++)
          if (columns.has(column)) return [x, top, width, height]
        return []
      })
      marks.push({ type: 'rects', boxes, fill: 'observation', hatch: released, opacity: released ? 1 : 0.45 })
    },
  }
}

export const maskTrack = hiddenTrack('masked', false)
export const releaseTrack = hiddenTrack('released', true)

/** An arrow from each recall back to the steps that it read. */
export const recallTrack: Track = {
  label: 'recalls',
  height: ({ recalls }) => (recalls.length > 0 ? 16 : 0),
  draw({ model, scale, marks }, top, height) {
    const inside = (x: number): number => tenth(Math.max(scale.left, Math.min(scale.right, x)))
    let [lines, heads] = ['', '']
    model.recalls.forEach(({ column, source }, index) => {
      const [from, to] = [scale.middle(column), scale.middle(source)]
      const depth = top + height - 0.5 - (index % 3) * 3
      if (inside(from) === inside(to)) return
      lines += `M${inside(from)} ${scale.shows(from) ? top : depth}V${depth}H${inside(to)}${scale.shows(to) ? `V${top + 4}` : ''}`
      if (scale.shows(to)) heads += `M${tenth(to)} ${top}l3.5 6h-7z`
    })
    marks.push({ type: 'path', d: lines, stroke: 'summary' }, { type: 'path', d: heads, fill: 'summary' })
  },
}

/** When a string entered the context, left it and came back. */
export const traceTrack: Track = {
  label: 'in view',
  height: (_, { trace }) => (trace ? ROW - 2 : 0),
  draw({ trace = [], model, scale, marks }, top, height) {
    const y = top + height / 2
    if (trace.length === 0)
      marks.push({ type: 'label', text: 'never in this lane’s context', x: scale.left, y, fill: 'muted' })
    trace.forEach((stay, index) => {
      const box = scale.box(stay)
      if (!box) return
      marks.push({ type: 'rects', boxes: [box.x, top, box.width, height], fill: 'match', radius: 3 })
      const entered = fitted(`${index === 0 ? 'entered' : 'back'} at ${stay.from + 1}`, box.width - 8)
      marks.push({ type: 'label', text: entered, x: box.x + 5, y, fill: 'text' })
      const left = `left at ${stay.to + 2}`
      const room =
        Math.min(scale.right, scale.edge(trace[index + 1]?.from ?? model.columns.length)) - box.x - box.width
      if (room > widthOf(left) + 8)
        marks.push({ type: 'label', text: left, x: box.x + box.width + 5, y, fill: 'muted' })
    })
  },
}
