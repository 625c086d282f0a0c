import { UserError } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { configure, settingText, STRATEGIES, type Configured } from '@/server/engine/strategies'
import type { Backend } from '@/server/inference/backend'
import { backendFor } from '@/server/inference/backend-for'
import type { Store } from '@/server/store/store'
import { MOST_ARMS, type EvaluationJob } from './order'

/** One model under one strategy. */
export interface EvaluationArm {
  /** Also the tag of its runs. */
  readonly name: string
  readonly setting: string
  readonly backend: Backend
  readonly configured: Configured
}

const LONGEST_TAG = 80

/** A long name keeps its end, where a checkpoint's path and a strategy's parameters differ. */
function asTag(name: string): string {
  const tag = name.replaceAll(',', ';').replace(/["\p{Cc}]/gu, '')
  return tag.length <= LONGEST_TAG
    ? tag
    : `${hashText(tag).slice(0, 4)}…${tag.slice(5 - LONGEST_TAG)}`.toWellFormed()
}

/** Servers often give every checkpoint one name. The endpoint then tells them apart. */
function modelName({ endpoint }: Backend, all: readonly Backend[]): string {
  const isShared = all.filter((other) => other.endpoint.model === endpoint.model).length > 1
  if (!isShared) return endpoint.model
  return `${endpoint.model} at ${endpoint.id ? endpoint.name : new URL(endpoint.baseUrl).host}`
}

export async function armsOf(store: Store, order: EvaluationJob): Promise<EvaluationArm[]> {
  const known = [...STRATEGIES]
  for (const file of order.strategyFiles)
    known.push(await (await import('@/server/runs/load-strategy')).loadStrategy(file))
  const settings = order.settings.length > 0 ? order.settings : [{ strategy: 'append-only' }]
  if (settings.length * order.models.length > MOST_ARMS)
    throw new UserError(`An evaluation has at most ${MOST_ARMS} arms: each model under each strategy is one.`)
  const strategies = settings.map((setting) => ({ setting, configured: configure(setting, known) }))
  const needy = strategies.find(({ configured }) => configured.strategy.usesBudget)
  if (needy && order.budget === undefined)
    throw new UserError(
      `${needy.setting.strategy} works to a context budget. Give one, which every arm is then held to.`,
    )
  const backends: Backend[] = []
  for (const { endpoint: url, model } of order.models) backends.push(await backendFor(store, { url, model }))
  const arms = backends.flatMap((backend) =>
    strategies.map(({ setting, configured }) => ({
      name: asTag(`${modelName(backend, backends)} · ${settingText(setting)}`),
      setting: settingText(setting),
      backend,
      configured,
    })),
  )
  const twice = arms.find(({ name }, index) => arms.findIndex((arm) => arm.name === name) < index)
  if (twice)
    throw new UserError(`The arm “${twice.name}” is named twice. For more rollouts, raise the samples.`)
  return arms
}
