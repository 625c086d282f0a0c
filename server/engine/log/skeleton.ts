import type { Shape, SpliceOf } from './context'
import type { Answerer, CacheBreakpoint, CallEvent, Cause, Origin, Usage } from './events'
import type { Lane } from './log'
import type { Role, Tag } from './message'
import type { EntryNumber, EventNumber, ItemNumber, MessageNumber } from './numbers'

/**
 * A text reduced to its size. Equal texts have equal keys. Measured keys are positive, so code that makes
 * up content (a preview, a strategy) takes negative ones.
 */
export interface Sized {
  readonly key: number
  readonly tokens: number
}

/** `key` and `tokens` leave the reasoning out. */
export interface SizedItem extends Sized {
  readonly id: ItemNumber
  readonly role: Role
  readonly tag: Tag | undefined
  readonly keyWithReasoning: number
  readonly reasoningTokens: number
  /** The part of `tokens` that is images, which a provider counts by a rule and not with its tokenizer. */
  readonly imageTokens?: number | undefined
  /** The positions that it takes up when a cache breakpoint looks back, if they are more than one. */
  readonly blocks?: number | undefined
  readonly lines: number
  readonly chars: number
  /** The tool that a reply calls first, or that an observation comes from. */
  readonly tool: string | undefined
  /** For a tool result: the message that holds its call, or `LOST_CALL`. Absent if it names no call. */
  readonly answers: MessageNumber | undefined
  readonly failed: boolean | undefined
  /** For a tool result: a positive key for the file that it shows, or else a negative one for its command. */
  readonly shows?: number | undefined
  /** For a tool result: earlier ones that show this are out of date, since it changes that or shows all of it again. */
  readonly outdates?: number | undefined
}

/** The result names a call that the log does not hold. */
export const LOST_CALL = -1

/** A log without its text. A mask's stub is the size of the whole item once it is masked. */
export interface Bare extends Shape {
  readonly id: EntryNumber
  readonly item: SizedItem
  readonly text: Sized
  readonly tools: Sized
}

interface Base {
  readonly id: EventNumber
  readonly lane: string
  readonly origin: Origin | undefined
}

export interface SkeletonMessage extends Base, SizedItem {
  readonly kind: 'message'
  readonly id: MessageNumber
  readonly answeredBy?: Answerer | undefined
}

export interface SkeletonCall extends Base {
  readonly kind: 'call'
  readonly model: string | undefined
  readonly time: number | undefined
  readonly endTime: number | undefined
  readonly status: CallEvent['status']
  readonly usage: Usage | undefined
  readonly cost: number | undefined
  readonly reply: MessageNumber | undefined
  /** The counted size of the reply or of the discarded answer. */
  readonly outputTokens: number
  readonly transientTokens: number
  readonly transientMessages: number
  /** The recorded tokens that the log does not hold. An edit leaves them where they were. */
  readonly gap?: number | undefined
  /** On the first call after a user's request: whether its reply has reasoning, which shows that thinking was on. */
  readonly thinking?: boolean | undefined
  /** The request's settings for thinking and effort, if the log has them. Equal texts are equal settings. */
  readonly askedThinking?: string | undefined
  readonly effort?: string | undefined
  readonly restarts?: number | undefined
  readonly resent?: true | undefined
  /** Whether the call asked for the cache's longer lifetime, if its usage or its settings show that. */
  readonly longLived?: boolean | undefined
  readonly breakpoints?: readonly CacheBreakpoint[] | undefined
  /** The tokens after its last breakpoint, which its usage shows as neither read nor written. */
  readonly uncoveredTokens?: number | undefined
  /** The speed or tier that it was billed at, or else the one that it asked for. */
  readonly serviceTier?: string | undefined
  /** Set on a memory call that a simulation adds to an agent's lane. It is costed, and is not the agent's own. */
  readonly auxiliary?: true
}

interface Rewrite extends Base {
  /** True if the new text differs from the old only in dates, times, numbers and ids. */
  readonly volatile?: boolean | undefined
}

export interface SkeletonReplace extends Rewrite {
  readonly kind: 'replace'
  readonly cause: Cause
  readonly splices: readonly SpliceOf<Bare>[]
  readonly by: MessageNumber | undefined
  readonly uncertain: string | undefined
  readonly tokensBefore?: number | undefined
}

interface SkeletonMask extends Rewrite {
  readonly kind: 'mask'
  readonly item: ItemNumber
  readonly stub: Sized
}

interface SkeletonRelease extends Base {
  readonly kind: 'release'
  readonly item: ItemNumber
}

export interface SkeletonPreamble extends Rewrite {
  readonly kind: 'preamble'
  readonly system: Sized | undefined
  readonly tools: Sized | undefined
}

export type SkeletonEvent =
  SkeletonMessage | SkeletonCall | SkeletonReplace | SkeletonMask | SkeletonRelease | SkeletonPreamble

/** How a lane's counted tokens relate to its recorded ones: recorded ≈ hidden + scale × counted. */
export interface Calibration {
  readonly scale: number
  /** Tokens that every prompt held and the log does not, such as the system prompt and tool schemas. */
  readonly hidden: number
  /** True where later prompts held reasoning that the log has only a recorded size for, as when it is encrypted. */
  readonly recordedReasoning?: boolean
}

export const UNCALIBRATED: Calibration = { scale: 1, hidden: 0 }

export interface SkeletonLane {
  readonly id: string
  readonly kind: Lane['kind']
  readonly name: string | undefined
  readonly startedBy: EventNumber | undefined
  readonly forkAfter: EventNumber | undefined
  /** The model of its first call, which decides how the lane is rendered. */
  readonly model: string | undefined
  readonly calibration: Calibration
}

export interface Skeleton {
  readonly budget: number | undefined
  readonly lanes: readonly SkeletonLane[]
  readonly events: readonly SkeletonEvent[]
  /** Ids from this one up are unused. */
  readonly nextId: number
}

/** Whether it takes something out of a context's view. */
export const isOp = ({ kind }: SkeletonEvent): boolean =>
  kind === 'replace' || kind === 'mask' || kind === 'release'
