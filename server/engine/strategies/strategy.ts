import type { z } from 'zod'
import type { Price } from '../analysis/prices'
import type { CacheProfile } from '../cache/profiles'
import type { Slot } from '../log/context'
import type { Cause, Transient } from '../log/events'
import type { Item, Tag, Tool } from '../log/message'
import type { EventNumber, ItemNumber, StepNumber } from '../log/numbers'
import type { Bare, SizedItem, SkeletonCall } from '../log/skeleton'
import type { Steps } from '../log/steps'

/** What the coming call will be billed by. */
export interface CallBilling {
  /** In milliseconds since 1970. Undefined in a log without times, where nothing expires. */
  readonly time: number | undefined
  readonly profile: CacheProfile
  /** Its model's, for a prompt of this size. A model with no price has the reference price. */
  readonly price: Price
  /** True if the agent asks for the cache's longer lifetime, or gets it by default. */
  readonly longLived: boolean
  /** The lane's last answered call, with the number of items that it was sent. */
  readonly last: { readonly call: SkeletonCall; readonly slots: number } | undefined
  /** The leading slots that are still as that call had them. -1 if the tools, system prompt, model or settings are not. */
  readonly unchangedSlots: number
  /** True if an edit makes the provider drop all reasoning that follows it. */
  readonly bindsReasoning: boolean
}

/** One lane's context, as it is now: it follows each op that the strategy gives. Ids are the skeleton's. */
export interface ContextView {
  readonly lane: string
  readonly budget: number
  /** The id of the call that is about to be made. */
  readonly call: EventNumber
  /** The replies so far, which is the number of the newest step. */
  readonly step: StepNumber
  readonly steps: Steps<Bare>
  readonly slots: readonly Slot<Bare>[]
  /** The leading slots that hold the task. No op may remove them. */
  readonly headLength: number
  /** The size of the prompt, with its transient text and the tokens that are not in the log. */
  readonly tokens: number
  readonly billing: CallBilling
  /** What the slots from `start` to before `end` add to the prompt. */
  tokensOf(start: number, end: number): number
  /** What a message with this text would add to the prompt. */
  tokensOfText(text: string): number
  /** For a reply whose last result comes only after another reply: that result's id. */
  lateResult(reply: ItemNumber): number | undefined
  /** True for a reply that repeats a search or opens a page again. */
  repeats(reply: ItemNumber): boolean
  /** The paths and identifiers of a tool result that no earlier message in the context has, in order. */
  newNames(result: ItemNumber): string[]
  /** An item's text, where the caller has it. A simulation in the browser does not. */
  content(id: number): Item | undefined
  /** The number under which the kernel holds a message. Where no kernel runs, ids stand in for them. */
  seqOf?(id: number): number | undefined
}

/** The item's text gives way to its first `keepChars` characters and the stub. */
export interface MaskOp {
  readonly kind: 'mask'
  readonly item: ItemNumber
  readonly stub: string
  readonly keepChars?: number
}

interface ReleaseOp {
  readonly kind: 'release'
  readonly item: ItemNumber
}

/** In each splice, a user message with the text, if there is one, takes the place of the removed items. */
export interface ReplaceOp<Id = number> {
  readonly kind: 'replace'
  readonly cause: Cause
  readonly splices: readonly {
    readonly remove: readonly Id[]
    readonly text?: string
    readonly tag?: Tag
  }[]
  /** The reply that holds the memory call. */
  readonly by?: Id
}

/** A summary is this share of the tokens that it replaces, and at most `maxTokens`. */
export interface SummarySize {
  readonly share: number
  readonly maxTokens: number
}

/** Asks the stepper's caller to have a summary written, and to put it in the place of the items. */
export type SummariseOp<Id = number> = {
  readonly kind: 'summarise'
  readonly items: readonly Id[]
  readonly size: SummarySize
} & (
  | { readonly cause: 'summary' }
  | { readonly cause: 'compress'; readonly planTokens: number }
  | {
      readonly cause: 'manage_context'
      readonly dropCall: boolean
      /** Set when the agent made the call itself: its reply, and the result that the summary becomes. */
      readonly made?: { readonly reply: Id; readonly result: Id | undefined }
    }
)

/** Text for the coming call alone. It takes the place of what the strategy gave for that call before. */
interface TransientOp extends Transient {
  readonly kind: 'transient'
}

/** All the cache breakpoints of the coming call, in place of the agent's. A provider that has none ignores it. */
export interface CacheOp {
  readonly kind: 'cache'
  /** At most four. One after an item that has left the context is dropped. */
  readonly breakpoints: readonly {
    readonly after: ItemNumber | 'system' | 'end'
    /** Left out, it has the lifetime that the agent asks for. */
    readonly longLived?: boolean | undefined
  }[]
}

export interface FindingOp {
  readonly kind: 'finding'
  readonly finding: string
  readonly message: string
}

export type Op = MaskOp | ReleaseOp | ReplaceOp | SummariseOp | TransientOp | CacheOp | FindingOp

export const NO_OPS: readonly Op[] = []

/** A strategy at work on one lane. It keeps its own running state, and never calls a model. */
export interface Policy {
  /**
   * Runs before each call, with the items appended since the last one. The stepper applies each op before it
   * asks for the next, so a generator sees what its ops did. A mask or release of an item that has left the
   * context is ignored, and so is a mask that would not shrink an item that is masked already.
   */
  step(appended: readonly SizedItem[], view: ContextView): Iterable<Op>
  /** Text that an observation gets at its end as it is appended, for good. */
  note?: ((observation: SizedItem, view: ContextView) => string) | undefined
}

export type ParamValue = number | boolean | string
export type StrategyParams = Readonly<Record<string, ParamValue | undefined>>

export interface Strategy<Schema extends z.ZodObject = z.ZodObject> {
  readonly name: string
  readonly description: string
  /** Numbers, booleans and enums, each with a description. The form and `--set` both come from it. */
  readonly params: Schema
  /** The tools that it offers the model. */
  readonly tools?: readonly Tool[]
  /** True if its ops depend on the budget. */
  readonly usesBudget?: boolean
  /** True if it only masks or releases, so that it can be combined with one that summarises. */
  readonly inPlace?: boolean
  /** True if the model can get back what left its view. */
  readonly recallable?: boolean
  /** What a simulation of it cannot know, a sentence each. */
  readonly caveats?: readonly string[]
  start(params: z.output<Schema>): Policy
}

export const defineStrategy = <Schema extends z.ZodObject>(strategy: Strategy<Schema>): Strategy<Schema> =>
  strategy
