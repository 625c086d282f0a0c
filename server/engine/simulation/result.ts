import type { NamesByResult } from '../strategies/stepper/names'
import type { CountTokens } from '@/server/common/tokens'
import type { Analysis, Settings } from '../analysis/analysis'
import type { Transient } from '../log/events'
import type { Item } from '../log/message'
import type { EventNumber } from '../log/numbers'
import type { Skeleton } from '../log/skeleton'
import type { Configured } from '../strategies/registry'
import type { WrittenSummary } from '../strategies/stepper/drafts'
import type { SummariseOp } from '../strategies/strategy'
import type { LazyMap } from './lazy-map'
import type { MadeTexts } from './made-text'

/** The last resort, for a run of which `defaultsOf` knows nothing. */
export const DEFAULT_BUDGET = 32_768

/** The auxiliary lane of the calls that a simulation adds to write summaries. */
export const SUMMARISER_LANE = 'simulated-summariser'

/** Without a profile, each call has that of its own model. */
export interface SimulateOptions extends Pick<Settings, 'profile' | 'rules' | 'prices'> {
  /** Pass the run's, from `windowOf`, whose list of models is too large for a page. Left out: the log's, or `DEFAULT_BUDGET`. */
  readonly budget?: number | undefined
  /** Applies the strategy on top of the recorded ops. */
  readonly keepOps?: boolean | undefined
  /** By `SummaryRequest.key`. A summary that is not here is a placeholder. */
  readonly summaries?: Readonly<Record<string, WrittenSummary>> | undefined
  /** The replies that repeat a search or open a page again, which a skeleton cannot tell. */
  readonly repeats?: readonly number[] | undefined
  /** The names in tool results, which a skeleton lacks too. Without them, a stub keeps none. */
  readonly names?: NamesByResult | undefined
  /** True for a log that is known to lack parts, which a skeleton cannot tell. */
  readonly partial?: boolean | undefined
  /** The text of a recorded item, for a strategy that reads it. */
  readonly content?: ((id: number) => Item | undefined) | undefined
  /** Counts what the strategy writes, such as stubs and notes. Left out, a token is four characters. */
  readonly count?: CountTokens | undefined
}

export interface SummaryRequest {
  readonly key: string
  readonly lane: string
  readonly cause: SummariseOp['cause']
  readonly items: readonly number[]
  /** The id of the `replace` event that put the summary in, and of the summary. */
  readonly event: number
  readonly summary: number
  /** The size of its placeholder, and the most that a model may write. */
  readonly tokens: number
  readonly maxTokens: number
  readonly written: boolean
}

export interface SimulationFinding {
  readonly kind: string
  /** The id of the call. */
  readonly call: EventNumber
  readonly message: string
}

export interface Simulation extends Configured {
  readonly budget: number
  /**
   * Recorded events keep their ids, so ids are no longer positions. Made-up ones start at the recorded
   * skeleton's `nextId`. The agent's own calls are those of the recorded run, in the same order.
   */
  readonly skeleton: Skeleton
  /** What `analyse`, `compose` and `outline` need to agree with `analysis`. */
  readonly settings: Settings
  readonly analysis: Analysis
  readonly texts: MadeTexts
  /** What the strategy showed to one call alone, by the call's id. */
  readonly transients: Pick<LazyMap<number, Transient>, 'get'>
  readonly summaries: readonly SummaryRequest[]
  readonly findings: readonly SimulationFinding[]
  /** What this simulation cannot know, a sentence each. */
  readonly caveats: readonly string[]
}
