import { UserError } from '@/server/common/control'
import type { Edit } from '@/server/engine/edits'
import type { Event, EventNumber } from '@/server/engine/log'
import { answered } from '@/server/inference/backend'
import { backendFor } from '@/server/inference/backend-for'
import { cacheProfileOf } from '@/server/inference/cache-profile'
import { loadTokenizer } from '@/server/inference/chat-tokenizer'
import { addEdit, createBranch, removeEdit } from '@/server/runs/branches'
import { loadLog } from '@/server/store/log-contents'
import { getLog, readBranches } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import type { ReplayOrder } from './order'
import { planReplay, type ReplayPlan } from './plan'
import { asSent, keyPrompt, overwrittenBy, predict } from './predict'
import { callRecord, type StepSoFar } from './record'
import { addSentPrompt, readSentPrompts } from './store/sent-prompts'

export interface Attempt {
  /** Names the edit, and the branch if one is made, so a second attempt after a crash sends and stores nothing. */
  readonly id: string
  readonly signal?: AbortSignal
  readonly onStep?: (step: StepSoFar) => void
}

/** Where a replayed step is. */
export interface ReplayedPlace {
  readonly branchId: string
  /** Undefined if a later edit has taken the step away already. */
  readonly call: EventNumber | undefined
}

const callIdOf = (editId: string): string => `${editId}:call`

/** Predicts, sends, and returns the model's step as an edit. */
async function askModel(
  store: Store,
  order: ReplayOrder,
  plan: ReplayPlan,
  { id, signal, onStep }: Attempt,
): Promise<Edit> {
  const backend = await backendFor(store, order.endpointId)
  const { endpoint } = backend
  const { model } = endpoint
  const profile = await cacheProfileOf(store, endpoint)
  const tokenizer = endpoint.tokenizer === null ? undefined : await loadTokenizer(endpoint.tokenizer)
  const prompt = await keyPrompt(plan.context, model, tokenizer)
  const sent = await readSentPrompts(store, endpoint.id)
  const predicted = predict(prompt, sent, profile)
  onStep?.({ predicted, parts: [] })

  const options = {
    maxTokens: order.maxTokens,
    released: plan.released,
    editedFrom: plan.followsEdit ? 0 : undefined,
  }
  const reply = answered(
    await backend.chat(plan.context, {
      ...options,
      signal,
      onParts: (parts) => onStep?.({ predicted, parts }),
    }),
  )
  const { parts, usage, endTime: time } = reply
  const held = await asSent(prompt, { parts, promptTokens: usage?.promptTokens }, profile)
  await addSentPrompt(store, endpoint.id, held, overwrittenBy(prompt, sent, profile))

  const { lane, after } = plan
  const call = callRecord(endpoint, options, reply, predicted)
  const events: Event[] = [
    { ...call, id: callIdOf(id), lane, reply: `${id}:reply` },
    { kind: 'message', id: `${id}:reply`, lane, time, role: 'assistant', parts },
  ]
  return { kind: 'replay', id, after, lane, events }
}

async function makeEdit(store: Store, order: ReplayOrder, attempt: Attempt): Promise<Edit> {
  const plan = planReplay(await loadLog(store, order.id), order)
  if (plan.unanswered && !order.allowUnanswered) throw new UserError(`${plan.unanswered} Nothing was sent.`)
  const edit = await askModel(store, order, plan, attempt)
  const now = planReplay(await loadLog(store, order.id), { ...order, afterStep: plan.afterStep })
  if (JSON.stringify(now.context) !== JSON.stringify(plan.context)) {
    throw new UserError(
      'The context was edited while the model was answering, so its step was not kept. Replay again.',
    )
  }
  attempt.signal?.throwIfAborted()
  return edit
}

async function editsOf(store: Store, runId: string, branchId: string): Promise<Edit[]> {
  return (await readBranches(store, runId)).find((branch) => branch.id === branchId)?.edits ?? []
}

/** A step that was done again is no longer in the log, and its edit would only bring it back as a surprise. */
async function dropRedoneSteps(
  store: Store,
  branchId: string,
  edits: readonly Edit[],
  events: readonly Event[],
): Promise<void> {
  const shown = new Set(events.map((event) => event.id))
  for (const edit of edits) {
    if (edit.kind === 'replay' && !edit.events.some(({ id }) => shown.has(id)))
      await removeEdit(store, branchId, edit.id)
  }
}

/** Has a model write the next step of a branch, or of a new branch of a recorded run. */
export async function replayStep(store: Store, order: ReplayOrder, attempt: Attempt): Promise<ReplayedPlace> {
  const { runId } = await getLog(store, order.id)
  const branchId = order.id === runId ? attempt.id : order.id
  if (!(await editsOf(store, runId, branchId)).some((edit) => edit.id === attempt.id)) {
    const edit = await makeEdit(store, order, attempt)
    if (order.id === runId) await createBranch(store, { id: branchId, parent: runId, edits: [edit] })
    else await addEdit(store, branchId, edit)
  }
  const edits = await editsOf(store, runId, branchId)
  const { events } = await loadLog(store, branchId)
  await dropRedoneSteps(store, branchId, edits, events)
  const call = events.findIndex(({ id }) => id === callIdOf(attempt.id))
  return { branchId, call: call < 0 ? undefined : call }
}
