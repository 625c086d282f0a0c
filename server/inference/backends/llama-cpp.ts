import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { toChatMessage, toChatRequest, type Part, type Rendered } from '@/server/engine/log'
import type { CallOptions, TokenChance, TopRequest } from '../backend'
import { completionOf, streamChat } from '../chat'
import { ChatTemplate } from '../chat-template'
import type { Driver, KeyedEndpoint } from '../driver'
import { callNative, total } from '../native'
import { Slots, type SlotState } from '../slots'

const properties = z.object({
  total_slots: z.int().min(1),
  chat_template: z.string(),
  bos_token: z.string().default(''),
  eos_token: z.string().default(''),
})
const slotList = z.array(z.object({ id: z.int(), id_task: z.int().default(-1), is_processing: z.boolean() }))
const templated = z.object({ prompt: z.string() })
const tokenized = z.object({ tokens: z.array(z.int()) })
/** A piece that is not whole UTF-8 comes as a list of bytes. */
const pieces = z.object({ tokens: z.array(z.object({ id: z.int(), piece: z.unknown() })) })
const chance = z.object({ id: z.int(), logprob: z.number() })
const completed = z.object({
  completion_probabilities: z.array(chance.extend({ top_logprobs: z.array(chance).default([]) })).default([]),
})

/** Without this, each answer would repeat the whole prompt. */
const FIELDS = ['completion_probabilities']

/** Enough to make any token the likeliest. The log-probability that comes back is the unbiased one. */
const FORCING_BIAS = 1000

/** The servers on which a scope was used lately, by base URL. */
const pinned = new LRUCache<string, Slots>({ max: 100, ttl: 600_000, updateAgeOnGet: true })

const propertiesOf = (target: KeyedEndpoint, signal?: AbortSignal): Promise<z.infer<typeof properties>> =>
  callNative(target, { path: `/props?model=${encodeURIComponent(target.model)}`, reply: properties, signal })

const SLOTS_TIMEOUT_MS = 5000

/** Nothing from a server that was started with `--no-slots`, or that does not answer soon. */
async function slotStates(target: KeyedEndpoint, signal: AbortSignal | undefined): Promise<SlotState[]> {
  const path = `/slots?model=${encodeURIComponent(target.model)}`
  const soon = AbortSignal.any([AbortSignal.timeout(SLOTS_TIMEOUT_MS), ...(signal ? [signal] : [])])
  const slots = await callNative(target, { path, reply: slotList, signal: soon }).catch(() => [])
  return slots.map(({ id, id_task, is_processing }) => ({ id, task: id_task, isBusy: is_processing }))
}

interface Placement {
  readonly id_slot?: number
  readonly cache_prompt?: boolean
}

/**
 * llama-server has no cache salt. So a scope is pinned to a slot, which also keeps the server from restoring
 * a saved prompt, and its first request reads no cache. While any scope is pinned, other calls share a slot too.
 */
async function inScope<T>(
  target: KeyedEndpoint,
  { scope, signal }: CallOptions,
  send: (placement: Placement, notes: readonly string[]) => Promise<T>,
): Promise<T> {
  if (scope !== undefined && !pinned.has(target.baseUrl)) {
    const { total_slots } = await propertiesOf(target, signal)
    if (!pinned.has(target.baseUrl)) pinned.set(target.baseUrl, new Slots(total_slots))
  }
  const slots = scope === undefined ? pinned.peek(target.baseUrl) : pinned.get(target.baseUrl)
  if (!slots) return send({}, [])
  return slots.use(
    scope ?? '',
    ({ slot, warm, notes }) => send({ id_slot: slot, cache_prompt: warm }, notes),
    () => slotStates(target, signal),
  )
}

async function tokenize(
  target: KeyedEndpoint,
  context: Rendered,
  { signal }: CallOptions,
): Promise<number[]> {
  const { model } = target
  const request = { model, ...toChatRequest(context) }
  const { prompt } = await callNative(target, {
    path: '/apply-template',
    body: request,
    reply: templated,
    signal,
  })
  const body = { model, content: prompt, add_special: true }
  return (await callNative(target, { path: '/tokenize', body, reply: tokenized, signal })).tokens
}

/** The server's own template route would continue a last assistant message, not close it. */
async function replyTokens(
  target: KeyedEndpoint,
  context: Rendered,
  parts: readonly Part[],
  signal: AbortSignal | undefined,
): Promise<z.infer<typeof pieces>['tokens']> {
  const { chat_template, bos_token: bos, eos_token: eos } = await propertiesOf(target, signal)
  const template = new ChatTemplate(chat_template, { source: target.model, bos, eos })
  const content = template.reply(toChatMessage({ role: 'assistant', parts }), toChatRequest(context).tools)
  const body = { model: target.model, content, with_pieces: true }
  return (await callNative(target, { path: '/tokenize', body, reply: pieces, signal })).tokens
}

async function encode(target: KeyedEndpoint, content: string, { signal }: CallOptions): Promise<number[]> {
  const body = { model: target.model, content }
  return (await callNative(target, { path: '/tokenize', body, reply: tokenized, signal })).tokens
}

/** One request a position. The server is made to write a letter, since it reports nothing for part of a character. */
async function top(
  target: KeyedEndpoint,
  { ids, positions, count }: TopRequest,
  options: CallOptions,
): Promise<TokenChance[][]> {
  const logit_bias = (await encode(target, 'a', options)).map((id) => [id, FORCING_BIAS])
  const asked = {
    model: target.model,
    n_predict: 1,
    n_probs: count,
    temperature: 0,
    logit_bias,
    response_fields: FIELDS,
  }
  return inScope(target, options, async (placement) => {
    const lists: TokenChance[][] = []
    for (const position of positions) {
      const body = { ...asked, ...placement, prompt: ids.slice(0, position), cache_prompt: lists.length > 0 }
      const answer = await callNative(target, {
        path: '/completion',
        body,
        reply: completed,
        signal: options.signal,
      })
      lists.push(answer.completion_probabilities[0]?.top_logprobs ?? [])
    }
    return lists
  })
}

export const llamaCpp: Driver = {
  label: 'llama.cpp',
  profile: 'llama.cpp',
  owner: 'llamacpp',
  seed: true,
  scopes: 'exclusive',
  flags: {
    tools: '--jinja --chat-template-file TEMPLATE_WITH_TOOLS',
    cacheHits: '--cache-prompt',
  },
  chat: (target, context, options) =>
    inScope(target, options, async (placement, notes) => ({
      ...(await streamChat(
        target,
        { ...completionOf(target.model, context, options), ...placement },
        options,
      )),
      notes,
    })),
  tokenize,
  tokens: { encode, top },
  /** The server cannot score a prompt, so it is made to write the reply, one token a request. */
  async score(target, context, reply, options) {
    const { signal } = options
    const prompt = await tokenize(target, context, options)
    const wanted = await replyTokens(target, context, reply, signal)
    return inScope(target, options, async (placement) => {
      const logprobs: (number | undefined)[] = []
      for (const { id, piece } of wanted) {
        // The server fails if it is made to write a part of a character, so such a token is not counted.
        if (typeof piece === 'string') {
          const forcing = { n_predict: 1, n_probs: 1, temperature: 0, logit_bias: [[id, FORCING_BIAS]] }
          const warm = logprobs.length > 0 && { cache_prompt: true }
          const body = {
            model: target.model,
            prompt,
            ...forcing,
            ...placement,
            ...warm,
            response_fields: FIELDS,
          }
          const answer = await callNative(target, { path: '/completion', body, reply: completed, signal })
          logprobs.push(answer.completion_probabilities.find((forced) => forced.id === id)?.logprob)
        }
        prompt.push(id)
      }
      return total(target, logprobs)
    })
  },
}
