import { ticks } from 'd3-array'
import { must } from '@/server/common/control'
import { compact } from '@/server/common/figures'
import { PRESSURE } from '@/server/engine/log'
import { peakOf, type Bar } from '../axis'
import { tenth } from '../marks'
import type { CallColumn } from './model'
import type { Frame } from './track'

/** A budget this many times the peak would flatten the curve, so it is named and not drawn. */
const FAR_BUDGET = 4

type Drawn = Bar & { readonly column: CallColumn }
type Height = (tokens: number) => number

const isCarried = ({ column }: Drawn): boolean =>
  column.call.event.origin === 'carried' || column.call.event.origin === 'inherited'

/** A stepped line along the bars that have a value. */
function stepLine(bars: readonly Drawn[], y: Height, value: (bar: Drawn) => number | undefined): string {
  let open = false
  return bars
    .map((bar) => {
      const tokens = value(bar)
      const start = tokens === undefined ? '' : `${open ? 'L' : 'M'}${bar.x} ${tenth(y(tokens))}h${bar.width}`
      open = tokens !== undefined
      return start
    })
    .join('')
}

function stack({ model, marks }: Frame, bars: readonly Drawn[], y: Height, opacity: number): void {
  const bases = new Float64Array(bars.length)
  model.layers.forEach(({ colour }, layer) => {
    const boxes: number[] = []
    bars.forEach(({ x, width, column }, index) => {
      const base = must(bases[index])
      const top = base + must(column.layers[layer])
      bases[index] = top
      if (top > base) boxes.push(x, y(top), width, y(base) - y(top))
    })
    if (boxes.length > 0)
      marks.push({ type: 'rects', boxes, fill: colour, hatch: colour === 'hidden', opacity })
  })
}

function grid({ scale, marks }: Frame, y: Height, most: number, budget: number | undefined): void {
  for (const tokens of ticks(0, most, Math.max(2, (y(0) - y(most)) / 44))) {
    const at = Math.round(y(tokens)) + 0.5
    if (budget !== undefined && Math.abs(at - y(budget)) < 13) continue
    marks.push({ type: 'path', d: `M${scale.left} ${at}H${scale.right}`, stroke: 'line' })
    marks.push({
      type: 'label',
      text: compact(tokens),
      x: scale.left - 8,
      y: at,
      fill: 'muted',
      anchor: 'end',
    })
  }
}

function budgetLine(
  { scale, marks }: Frame,
  bars: readonly Drawn[],
  y: Height,
  budget: number,
  name: string,
): void {
  const at = Math.round(y(budget)) + 0.5
  const over = bars.filter(({ column }) => column.call.promptTokens > budget)
  const boxes = over.flatMap(({ x, width, column }) => [x, y(column.call.promptTokens) - 1, width, 3])
  marks.push(
    { type: 'rects', boxes, fill: 'danger' },
    { type: 'path', d: `M${scale.left} ${at}H${scale.right}`, stroke: 'text', dashed: true },
    {
      type: 'label',
      text: `${name} ${compact(budget)}`,
      x: scale.left - 8,
      y: at,
      fill: 'text',
      anchor: 'end',
    },
  )
}

/** The context's size at each call, stacked by layer, against the budget or else the model's window. */
export function drawCurve(frame: Frame, top: number, height: number): void {
  const { model, scale, marks, ghost } = frame
  const bars = frame.bars.map((bar) => ({
    from: bar.from,
    to: bar.to,
    x: bar.x,
    width: bar.width,
    column: peakOf(bar, model.columns, ({ call }) => call.promptTokens),
  }))
  const peak = model.columns.reduce(
    (most, { call }) => Math.max(most, call.promptTokens, ghost?.get(call.event.id) ?? 0),
    1,
  )
  const [name, limit] = frame.budget === undefined ? ['window', frame.window] : ['budget', frame.budget]
  const budget = limit !== undefined && limit <= peak * FAR_BUDGET ? limit : undefined
  const most = Math.max(peak, budget ?? 0) * 1.03
  const y: Height = (tokens) => top + height * (1 - tokens / most)

  if (budget !== undefined) {
    const depth = y(budget * (1 - PRESSURE.start)) - y(budget)
    marks.push({
      type: 'rects',
      boxes: [scale.left, y(budget), scale.right - scale.left, depth],
      fill: 'warning-soft',
    })
    if (depth > 14)
      marks.push({
        type: 'label',
        text: `last 20% of the ${name}`,
        x: scale.left + 6,
        y: y(budget) + 9,
        fill: 'warning',
      })
  }
  grid(frame, y, most, budget)
  stack(
    frame,
    bars.filter((bar) => !isCarried(bar)),
    y,
    1,
  )
  stack(frame, bars.filter(isCarried), y, 0.55)

  const carried = stepLine(bars, y, (bar) => (isCarried(bar) ? bar.column.call.promptTokens : undefined))
  const live = stepLine(bars, y, ({ column: { call } }) =>
    call.kvTokens < call.promptTokens ? call.kvTokens : undefined,
  )
  const before = stepLine(bars, y, ({ column: { call } }) =>
    call.event.origin ? ghost?.get(call.event.id) : undefined,
  )
  if (carried) marks.push({ type: 'path', d: carried, stroke: 'text', dashed: true })
  if (live) marks.push({ type: 'path', d: live, stroke: 'text', width: 2 })
  if (before) marks.push({ type: 'path', d: before, stroke: 'muted' })

  if (budget !== undefined) budgetLine(frame, bars, y, budget, name)
  else if (limit !== undefined) {
    marks.push({
      type: 'label',
      text: `↑ the ${name}, ${compact(limit)}, is off the scale`,
      x: scale.left + 6,
      y: top + 8,
      fill: 'muted',
    })
  }
}
