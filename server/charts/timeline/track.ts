import type { VisibleSpan } from '@/server/engine/analysis'
import type { EventNumber } from '@/server/engine/log'
import type { Bar, Scale } from '../axis'
import type { Mark } from '../marks'
import type { TimelineModel } from './model'

/** What a click on a part of the timeline picks, besides a call. */
export type ClickTarget =
  | { readonly kind: 'compaction'; readonly id: number }
  | { readonly kind: 'lane'; readonly id: string }
  | { readonly kind: 'finding'; readonly column: number }

export interface Region {
  readonly x: number
  readonly y: number
  readonly width: number
  readonly height: number
  readonly target: ClickTarget
  readonly title: string
}

/** What is laid over a model. Calls are named by their event ids. */
export interface Annotations {
  readonly budget?: number | undefined
  /** The model's, which is drawn where there is no budget. */
  readonly window?: number | undefined
  readonly findings?: readonly { readonly call: EventNumber; readonly label: string }[] | undefined
  /** The prompt sizes of another version of the run, such as the one before an edit. */
  readonly ghost?: ReadonlyMap<number, number> | undefined
  /** What a feature adds, such as the measurements of a shadow replay. They are drawn under the cost. */
  readonly tracks?: readonly Track[] | undefined
  readonly trace?: readonly VisibleSpan[] | undefined
}

/** What a track draws with, and into. */
export interface Frame extends Annotations {
  readonly model: TimelineModel
  readonly scale: Scale
  readonly bars: readonly Bar[]
  readonly marks: Mark[]
  readonly regions: Region[]
}

/** A strip under the curve. A run with nothing to show in it gives a height of 0. */
export interface Track {
  readonly label: string
  height(model: TimelineModel, annotations: Annotations): number
  draw(frame: Frame, top: number, height: number): void
}
