import { median, sum } from 'd3-array'
import { compact, counted, dollars, percent, UNKNOWN, whole } from '@/server/common/figures'
import type { EventNumber, StepNumber } from '@/server/engine/log'

export const REPLAY_DEFAULTS = { steps: 30, maxTokens: 1024, samples: { shadow: 4, continue: 1 } } as const

/** How a shadow replay measures a model's hold on the recorded action. */
export type Measure = 'logprob' | 'agreement'

/** One context, as the server took it. An absent figure was not reported, or not measured. */
export interface Measured {
  readonly promptTokens?: number | undefined
  readonly cachedTokens?: number | undefined
  readonly firstTokenMs?: number | undefined
  readonly overflow?: true | undefined
  /** What a simulation of the same call expects. */
  readonly simulated?: { readonly promptTokens: number; readonly cachedTokens: number } | undefined
  /** The log-probability of the recorded reply, in nats, and its length. */
  readonly logprob?: number | undefined
  readonly scoredTokens?: number | undefined
  /** The share of sampled replies whose action is the recorded one. */
  readonly agreement?: number | undefined
}

export interface ShadowCall {
  /** The call's position in the log. */
  readonly call: EventNumber
  readonly step: StepNumber
  /** False where the edit had not yet changed the context. */
  readonly changed: boolean
  readonly edited: Measured
  /** The same call of the recorded run. A call that an edit wrote has none. */
  readonly control?: Measured | undefined
  /** Edited less control, in the result's `measure`. Below zero, the edit moved the model off the recorded action. */
  readonly shift?: number | undefined
}

/** A shadow replay's calls, by their event numbers. */
export interface ShadowFigures {
  readonly measure: Measure
  readonly calls: ReadonlyMap<number, ShadowCall>
}

/** One arm of a shadow replay in all. A figure is undefined unless the server gave it for every call that fit. */
export interface ArmTotals {
  readonly promptTokens: number | undefined
  readonly hitRate: number | undefined
  readonly medianFirstTokenMs: number | undefined
  readonly overflows: number
}

export function armTotals(arm: readonly Measured[]): ArmTotals {
  const sent = arm.filter(({ overflow }) => !overflow)
  const total = (field: 'promptTokens' | 'cachedTokens'): number | undefined =>
    sent.length > 0 && sent.every((call) => call[field] !== undefined)
      ? sum(sent, (call) => call[field])
      : undefined
  const [promptTokens, cachedTokens] = [total('promptTokens'), total('cachedTokens')]
  return {
    promptTokens,
    hitRate: promptTokens && cachedTokens !== undefined ? cachedTokens / promptTokens : undefined,
    medianFirstTokenMs: median(sent, (call) => call.firstTokenMs),
    overflows: arm.length - sent.length,
  }
}

/** What the simulation expects of the calls that fit. */
export const simulatedTotals = (arm: readonly Measured[]): ArmTotals =>
  armTotals(arm.map(({ overflow, simulated }) => ({ overflow, ...simulated })))

export function likelihoodText(value: number | undefined, measure: Measure): string {
  if (value === undefined) return UNKNOWN
  return measure === 'logprob' ? value.toFixed(2).replace('-', '−') : percent(value, undefined, 0)
}

export const shiftText = (shift: number | undefined, measure: Measure): string =>
  (shift !== undefined && shift > 0 ? '+' : '') + likelihoodText(shift, measure).replace('-', '−')

/** Tokens are prompt and completion tokens together, auxiliary calls included. */
export interface Spent {
  readonly calls: number
  readonly tokens: number
  /** In US dollars. Null if a model that was called has no price. */
  readonly cost: number | null
}

/** `limit` is in US dollars. */
export function spentText({ calls, tokens, cost }: Spent, limit?: number): string {
  const used = `${counted(calls, 'call')} and ${compact(tokens)} tokens`
  if (cost === null) return `${used}, at an unknown cost: a model has no price.`
  return `${used} cost ${dollars(cost)}${limit === undefined ? '' : `, of a limit of $${limit}`}.`
}

export interface SandboxEstimate {
  readonly name: string
  readonly count: number
  readonly isBilled: boolean
  /** The longest that each may run. */
  readonly minutes?: number | undefined
  /** US dollars for an hour of one, where the provider's list prices are known. */
  readonly hourly?: number | undefined
}

export function sandboxText({ name, count, isBilled, minutes, hourly }: SandboxEstimate): string {
  const started = `It starts ${whole(count)} ${count === 1 ? 'sandbox' : 'sandboxes'} (${name})`
  const time =
    minutes === undefined
      ? 'with no limit on their time'
      : `for up to ${counted(count * minutes, 'minute')} in all`
  if (!isBilled) return `${started}.`
  if (hourly === undefined) return `${started}, ${time}, which may be billed.`
  const cost =
    minutes === undefined
      ? `each costs ${dollars(hourly, 'estimated')} an hour`
      : `that costs up to ${dollars((count * minutes * hourly) / 60, 'estimated')}`
  return `${started}, ${time}. At list prices, ${cost}.`
}

export function estimateText(estimate: {
  sandboxes?: SandboxEstimate | undefined
  calls: number
  tokens: number
  cost: number | null
  model: string
}): string {
  const { calls, tokens, cost, model, sandboxes } = estimate
  const price =
    cost === null ? `There is no price for ${model}.` : `That costs ${dollars(cost, 'estimated')}.`
  return `About ${counted(calls, 'call')} and ${compact(tokens)} tokens. ${price}${sandboxes ? ` ${sandboxText(sandboxes)}` : ''}`
}

/** What was measured of one call, as names and values. */
export function shadowLines(figures: ShadowFigures | undefined, call: EventNumber): [string, string][] {
  const measured = figures?.calls.get(call)
  if (!figures || !measured) return []
  const { edited, shift } = measured
  if (edited.overflow) return [['shadow replay', 'overflow']]
  const shifted: [string, string][] =
    shift === undefined ? [] : [[`${figures.measure} shift`, shiftText(shift, figures.measure)]]
  return [
    ['server: prompt', whole(edited.promptTokens)],
    ['server: cached', whole(edited.cachedTokens)],
    ['first token, ms', whole(edited.firstTokenMs)],
    ...shifted,
  ]
}
