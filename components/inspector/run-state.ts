import { createContext, use } from 'react'
import type { TimelineModel } from '@/server/charts/timeline/model'
import { must } from '@/server/common/control'
import type { CallAnalysis, Profiled, Settings } from '@/server/engine/analysis'
import type { Finding } from '@/server/engine/findings'
import type { EntryNumber, EventNumber } from '@/server/engine/log'
import type { Outputs } from '../trpc'
import type { ViewChange, ViewParams } from './view-params'

/** The open run or branch, and the one selection that every pane follows. */
export interface RunState {
  readonly id: string
  readonly view: Outputs['runs']['get']
  readonly settings: Settings
  readonly run: Profiled
  readonly budget: number | undefined
  /** The window of each lane's model, where it is known. */
  readonly windows: Readonly<Record<string, number>>
  readonly labels: readonly string[]
  readonly findings: readonly Finding[]
  readonly lane: string
  readonly model: TimelineModel
  /** The selected call and its column. A lane with no call has none. */
  readonly call: CallAnalysis | undefined
  readonly column: number
  readonly params: ViewParams
  readonly set: (change: ViewChange) => void
  /** Selects a call, in any lane, by its event number. */
  readonly select: (call: EventNumber) => void
  /** Shows another lane, from its start. */
  readonly showLane: (lane: string) => void
  /** Opens a message or an op in the transcript, and selects the call that goes with it. */
  readonly reveal: (number: EntryNumber) => void
}

export const RunContext = createContext<RunState | undefined>(undefined)

export const useRun = (): RunState => must(use(RunContext), 'The run')
