import path from 'node:path'
import { sum } from 'd3-array'
import { must, UserError } from '@/server/common/control'
import { counted, dollars } from '@/server/common/figures'
import { backendFor } from '@/server/inference/backend-for'
import { demandPrices, priceListOf, usageCost } from '@/server/replay/ledger'
import { REPLAY_DEFAULTS, sandboxText } from '@/server/replay/shared/figures'
import { estimateSandboxes } from '@/server/replay/sandboxed/sandbox-estimate'
import { taskSourceOf, type TaskChoice, type TaskSource } from '@/server/replay/sandboxed/task-source'
import type { Store } from '@/server/store/store'
import { armsOf } from './arms'
import type { EvaluationJob, VerificationJob } from './order'

/** The default is all of the server's. It refuses two tasks of one name, since their runs would pair as one task's. */
export async function tasksOf(
  choice: TaskChoice,
  signal = new AbortController().signal,
): Promise<TaskSource> {
  const source = must(await taskSourceOf({ ...choice, tasks: choice.tasks ?? '.' }, signal))
  const names = new Set<string>()
  const twice = source.folders.find((folder) => names.size === names.add(path.basename(folder)).size)
  if (twice)
    throw new UserError(
      `Two tasks are named ${path.basename(twice)}. Name a folder that holds only one of them.`,
    )
  return source
}

/** The most that some rollouts can take. No recording says how long they will be. */
export interface RolloutPlan {
  /** True if they can cost money that no limit of the order bounds. */
  readonly needsConsent: boolean
  readonly text: string
}

type PlanTerms = TaskChoice & Pick<EvaluationJob, 'budget' | 'maxTokens' | 'limits'>

/** Its text is empty unless they may be billed. */
export async function planSandboxes(choice: TaskChoice, count: number): Promise<RolloutPlan> {
  const estimate = must(await estimateSandboxes({ ...choice, tasks: choice.tasks ?? '.' }, count))
  const { isBilled, minutes } = estimate
  return { needsConsent: isBilled && minutes === undefined, text: isBilled ? sandboxText(estimate) : '' }
}

/** `models` has an entry for each arm, and each arm has `rollouts`. */
async function planOf(
  store: Store,
  order: PlanTerms,
  { models, rollouts, about }: { models: readonly string[]; rollouts: number; about: string },
): Promise<RolloutPlan> {
  const { budget, maxTokens, limits } = order
  const sandboxes = await planSandboxes(order, rollouts * models.length)
  const priceOf = await priceListOf(store)
  demandPrices(priceOf, limits.cost, models)
  const prices = models.flatMap((model) => priceOf(model) ?? [])
  const unpriced = models.find((model) => !priceOf(model))
  const steps = limits.steps ?? REPLAY_DEFAULTS.steps
  const stepCost = (promptTokens: number): number =>
    sum(prices, (price) => usageCost({ promptTokens, completionTokens: maxTokens }, price))
  const fullSteps = budget === undefined || unpriced ? Infinity : rollouts * steps * stepCost(budget)
  const most = Math.min(fullSteps, limits.cost ?? Infinity)
  const unbounded = unpriced
    ? `There is no price for ${unpriced}.`
    : 'Give a budget or a cost limit to bound their cost.'
  return {
    needsConsent: sandboxes.needsConsent || (stepCost(1) > 0 && (limits.cost ?? limits.tokens) === undefined),
    text: [
      `${counted(rollouts * models.length, 'rollout')} of up to ${counted(steps, 'step')} ${about}.`,
      most < Infinity ? `Their steps cost at most ${dollars(most)}.` : unbounded,
      sandboxes.text,
    ]
      .join(' ')
      .trimEnd(),
  }
}

/** It throws for an order that could not start. */
export async function planEvaluation(store: Store, order: EvaluationJob): Promise<RolloutPlan> {
  const [source, arms] = [await tasksOf({ ...order, yes: true }), await armsOf(store, order)]
  const { folders } = source
  return planOf(store, order, {
    models: arms.map(({ backend }) => backend.endpoint.model),
    rollouts: folders.length * order.samples,
    about: `for ${counted(folders.length, 'task')} in ${counted(arms.length, 'arm')}`,
  })
}

/** It is for one edit if a teacher has yet to propose them. It throws for an order that could not start. */
export async function planVerification(store: Store, order: VerificationJob): Promise<RolloutPlan> {
  await tasksOf({ ...order, yes: true })
  const edits = new Set([...order.ids, ...order.proposals]).size
  const { model } = (await backendFor(store, { url: order.endpoint, model: order.model })).endpoint
  return planOf(store, order, {
    models: [model, model],
    rollouts: order.samples * Math.max(1, edits),
    about: edits === 0 ? 'for each edit' : `for ${counted(edits, 'edit')}`,
  })
}
