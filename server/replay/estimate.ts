import { costOf, type CallAnalysis } from '@/server/engine/analysis'
import { configure, type Configured } from '@/server/engine/strategies'
import type { Backend } from '@/server/inference/backend'
import { backendFor } from '@/server/inference/backend-for'
import { namedProfile } from '@/server/inference/cache-profile'
import { loadLog, loadSkeleton } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { isNew } from './fork'
import { demandPrices, priceListOf } from './ledger'
import type { LessonSource } from './lessons'
import { samplesOf, type SetJob, type SetOrder } from './order'
import { estimateSandboxes } from './sandboxed/sandbox-estimate'
import { measureOf, UNMANAGED } from './setup'
import { REPLAY_DEFAULTS, type Measure, type SandboxEstimate, type Spent } from './shared/figures'
import { simulatedCalls, textOptionsOf } from './simulated'

/** A larger set is estimated from this many of its logs, evenly spaced. */
const MOST_LOGS = 40

/** What a replay will send if the model takes as many steps, and as long ones, as the recorded agent did. */
export interface ReplayEstimate extends Spent {
  readonly model: string
  /** In shadow mode: how the model's shift will be measured. */
  readonly measure: Measure
  /** For a replay of tasks. */
  readonly sandboxes?: SandboxEstimate | undefined
}

type Call = Pick<CallAnalysis, 'promptTokens' | 'cachedTokens' | 'completionTokens'>

/** The calls of one rollout. Where the recording has no more, one more call like its last. */
function continued(calls: readonly Call[], from: number, { limits }: SetOrder): Call[] {
  const ahead = (from < calls.length ? calls.slice(from) : calls.slice(-1)).slice(
    0,
    limits.steps ?? REPLAY_DEFAULTS.steps,
  )
  let tokens = 0
  return ahead.filter(
    (call) => (tokens += call.promptTokens + call.completionTokens) <= (limits.tokens ?? Infinity),
  )
}

const times = <T>(count: number, items: readonly T[]): T[] =>
  Array.from({ length: count }, () => items).flat()

const hasControl = (order: SetOrder, { strategy }: Configured, isBranch: boolean): boolean =>
  order.control && (isBranch || strategy !== UNMANAGED.strategy || order.bank !== undefined)

async function callsFor(
  store: Store,
  id: string,
  order: SetOrder,
  configured: Configured,
  backend: Backend,
): Promise<Call[]> {
  const { runId } = await getLog(store, id)
  const profile = namedProfile(backend.endpoint)
  const skeleton = await loadSkeleton(store, id)
  const isManaged = configured.strategy !== UNMANAGED.strategy
  const fromText = isManaged ? textOptionsOf(await loadLog(store, id), skeleton) : {}
  const edited = simulatedCalls(skeleton, configured, order, profile, fromText)
  const paired = hasControl(order, configured, id !== runId)
  const control = paired ? simulatedCalls(await loadSkeleton(store, runId), UNMANAGED, order, profile) : []
  const firstEdit = Math.max(
    0,
    edited.findIndex(({ event }) => event.origin !== undefined),
  )
  const added = edited.filter(({ event }) => isNew(event)).length
  if (order.mode === 'continue') {
    const from =
      id === runId
        ? (order.afterStep ?? 0)
        : Math.max(firstEdit, edited.findLastIndex(({ event }) => isNew(event)) + 1)
    return [
      ...times(samplesOf(order), continued(edited, from, order)),
      ...times(order.controls ?? 1, continued(control, from - added, order)),
    ]
  }
  const end = firstEdit + (order.limits.steps ?? Infinity)
  const sent = [...edited.slice(0, end), ...control.slice(0, end - added)]
  const judged = [...edited.slice(firstEdit + added, end), ...control.slice(firstEdit, end - added)]
  const passes = !order.actions ? 0 : measureOf(backend, order) === 'logprob' ? 1 : samplesOf(order)
  return [...sent.map((call) => ({ ...call, completionTokens: 1 })), ...times(passes, judged)]
}

/** It reads text only for a strategy. It throws for an order that could not start. */
export async function estimateReplay(
  store: Store,
  order: SetOrder & Pick<SetJob, 'taskFolder' | 'sandbox'>,
  configured: Configured,
  backend: Backend,
  lessonSource: LessonSource,
): Promise<ReplayEstimate> {
  const { model } = backend.endpoint
  if (order.bank !== undefined) await lessonSource.check(store, order.bank)
  const prices = await priceListOf(store)
  const judge = order.judge === undefined ? backend : await backendFor(store, order.judge)
  demandPrices(prices, order.limits.cost, [model, judge.endpoint.model])
  const price = prices(model)
  const ids = [...new Set(order.ids)]
  const chosen = ids.filter((_, index) => index % Math.ceil(ids.length / MOST_LOGS) === 0)
  const scale = ids.length / chosen.length
  let [calls, tokens, cost, rollouts] = [0, 0, 0, 0]
  for (const id of chosen) {
    const isPaired = hasControl(order, configured, (await getLog(store, id)).runId !== id)
    rollouts += scale * (samplesOf(order) + (isPaired ? (order.controls ?? 1) : 0))
    for (const call of await callsFor(store, id, order, configured, backend)) {
      calls += scale
      tokens += scale * (call.promptTokens + call.completionTokens)
      if (price) cost += scale * costOf({ ...call, cacheWriteTokens: 0, longCacheWriteTokens: 0 }, price)
    }
  }
  return {
    model,
    sandboxes: order.mode === 'continue' ? await estimateSandboxes(order, Math.round(rollouts)) : undefined,
    measure: measureOf(backend, order),
    calls: Math.round(calls),
    tokens: Math.round(tokens),
    cost: price ? Math.min(cost, order.limits.cost ?? Infinity) : null,
  }
}

/** The same for a built-in strategy and a saved endpoint. */
export async function estimateOrder(
  store: Store,
  order: SetOrder,
  lessonSource: LessonSource,
): Promise<ReplayEstimate> {
  const backend = await backendFor(store, { url: order.endpoint, model: order.model })
  return estimateReplay(
    store,
    order,
    order.setting ? configure(order.setting) : UNMANAGED,
    backend,
    lessonSource,
  )
}
