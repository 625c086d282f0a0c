import { peakOf } from '@/server/charts/axis'
import { barBoxes, LABEL_ROOM, labelColumn } from '@/server/charts/timeline/call-tracks'
import type { CallColumn, TimelineModel } from '@/server/charts/timeline/model'
import type { Track } from '@/server/charts/timeline/track'
import { whole } from '@/server/common/figures'
import { shiftText, type ShadowCall, type ShadowFigures } from './figures'

type Figure = (call: ShadowCall) => number | undefined

const reader =
  (shadow: ShadowFigures, figure: Figure) =>
  ({ call }: CallColumn): number | undefined => {
    const measured = shadow.calls.get(call.event.id)
    return measured && figure(measured)
  }

const heightIf =
  (shadow: ShadowFigures, figure: Figure, height: number) =>
  ({ columns }: TimelineModel): number =>
    columns.some((column) => reader(shadow, figure)(column) !== undefined) ? height : 0

const shift: Figure = (call) => call.shift
const firstToken: Figure = ({ edited }) => edited.firstTokenMs
const missed: Figure = ({ edited: { promptTokens, cachedTokens } }) =>
  promptTokens && cachedTokens !== undefined ? 1 - cachedTokens / promptTokens : undefined

/** A bar hangs below the line where the edit makes the recorded action less likely, and stands on it where more. */
const shiftTrack = (shadow: ShadowFigures): Track => ({
  label: 'action shift',
  height: heightIf(shadow, shift, 30 + LABEL_ROOM),
  draw(frame, top, height) {
    const { model, scale, bars, marks } = frame
    const valueOf = (column: CallColumn): number => reader(shadow, shift)(column) ?? 0
    const extent = (sign: number): number =>
      model.columns.reduce((most, column) => Math.max(most, sign * valueOf(column)), 0)
    const [up, down] = [extent(1), extent(-1)]
    const unit = up + down > 0 ? (height - LABEL_ROOM) / (up + down) : 0
    const zero = top + (unit > 0 ? up * unit : height / 2)
    const boxes = (sign: number): number[] =>
      bars.flatMap((bar) => {
        const size = sign * valueOf(peakOf(bar, model.columns, (column) => sign * valueOf(column))) * unit
        return size > 0 ? [bar.x, sign > 0 ? zero - size : zero, bar.width, Math.max(1, size)] : []
      })
    marks.push(
      { type: 'path', d: `M${scale.left} ${Math.round(zero) - 0.5}H${scale.right}`, stroke: 'line-strong' },
      { type: 'rects', boxes: boxes(-1), fill: 'summary' },
      { type: 'rects', boxes: boxes(1), fill: 'system' },
    )
    const worst = peakOf(
      { from: 0, to: model.columns.length - 1 },
      model.columns,
      (column) => -valueOf(column),
    )
    if (down > 0) labelColumn(frame, worst, shiftText(-down, shadow.measure), top + height - 4)
  },
})

/** As the `recomputed` track, from the server's own counts. */
const missTrack = (shadow: ShadowFigures): Track => ({
  label: 'server misses',
  height: heightIf(shadow, missed, 14),
  draw(frame, top, height) {
    const share = reader(shadow, missed)
    frame.marks.push(
      {
        type: 'rects',
        boxes: barBoxes(frame, top, height, (column) => Number(share(column) !== undefined)),
        fill: 'line',
      },
      {
        type: 'rects',
        boxes: barBoxes(frame, top, height, (column) => share(column) ?? 0),
        fill: 'recomputed',
      },
    )
  },
})

/** The bars start below the label, since a neighbour is often nearly as tall as the slowest. */
const firstTokenTrack = (shadow: ShadowFigures): Track => ({
  label: 'first token',
  height: heightIf(shadow, firstToken, 12 + LABEL_ROOM),
  draw(frame, top, height) {
    const { columns } = frame.model
    const timeOf = (column: CallColumn): number => reader(shadow, firstToken)(column) ?? 0
    const slowest = peakOf({ from: 0, to: columns.length - 1 }, columns, timeOf)
    const boxes = barBoxes(
      frame,
      top + LABEL_ROOM,
      height - LABEL_ROOM,
      (column) => timeOf(column) / timeOf(slowest),
    )
    frame.marks.push({ type: 'rects', boxes, fill: 'system' })
    labelColumn(frame, slowest, `${whole(timeOf(slowest))} ms`, top + 2)
  },
})

/** What a shadow replay measured. */
export const shadowTracks = (shadow: ShadowFigures): Track[] =>
  [shiftTrack, missTrack, firstTokenTrack].map((track) => track(shadow))
