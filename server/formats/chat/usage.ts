import type { Usage } from '@/server/engine/log'
import { count, defined, record, str, type JsonRecord } from './json'

const first = (...values: unknown[]): number | undefined =>
  count(values.find((value) => count(value) !== undefined))

/** A sum that is undefined if its first term is, since the other terms alone would understate it. */
const plus = (base: number | undefined, ...parts: (number | undefined)[]): number | undefined =>
  base === undefined ? undefined : parts.reduce<number>((sum, part) => sum + (part ?? 0), base)

/** Gemini's prompt count includes the cache, and its candidate count leaves out the thoughts. */
function geminiUsage(usage: JsonRecord): Usage {
  const reasoningTokens = first(usage.thoughtsTokenCount, usage.thoughts_token_count)
  const answer = first(usage.candidatesTokenCount, usage.candidates_token_count)
  const promptTokens = first(usage.promptTokenCount, usage.prompt_token_count)
  // Programs that put another provider's counts in this shape have the thoughts in both, as their total shows.
  const isInside = first(usage.totalTokenCount, usage.total_token_count) === plus(promptTokens, answer)
  return {
    promptTokens,
    cachedTokens: first(usage.cachedContentTokenCount, usage.cached_content_token_count),
    completionTokens: (isInside ? answer : plus(answer, reasoningTokens)) ?? reasoningTokens,
    reasoningTokens,
  }
}

function promptUsage(usage: JsonRecord): Usage {
  const details = record(usage.prompt_tokens_details ?? usage.input_tokens_details)
  const lifetimes = record(usage.cache_creation ?? details.cache_creation_token_details)
  const [read, written] = [count(usage.cache_read_input_tokens), count(usage.cache_creation_input_tokens)]
  const input = count(usage.input_tokens)
  // Anthropic's `input_tokens` leaves the cache out. Responses' includes it, and LiteLLM's `prompt_tokens` does.
  const includesCache = count(details.cached_tokens) !== undefined
  const cached = [
    details.cached_tokens,
    read,
    usage.prompt_cache_hit_tokens,
    usage.cached_tokens,
    usage.cached_input_tokens,
  ]
    .map(count)
    .filter((value) => value !== undefined)
  // Older LiteLLM leaves cache writes out of `prompt_tokens`, which shows when the parts exceed the whole.
  const prompt = count(usage.prompt_tokens)
  const whole = prompt !== undefined && prompt < (read ?? 0) + (written ?? 0) ? plus(prompt, written) : prompt
  return {
    promptTokens: whole ?? (includesCache ? input : plus(input, read, written)),
    cachedTokens: cached.length > 0 ? Math.max(...cached) : undefined,
    cacheWriteTokens: first(written, details.cache_write_tokens, details.cache_creation_tokens),
    longCacheWriteTokens: count(lifetimes.ephemeral_1h_input_tokens),
  }
}

/**
 * The output count with the reasoning in it. xAI, and Gemini in traces and behind some gateways, leave it out, which
 * shows in the total, or in a part that is larger than its whole.
 */
export function withReasoning(
  output: number | undefined,
  reasoning: number | undefined,
  prompt: number | undefined,
  total: number | undefined,
): number | undefined {
  if (output === undefined || !reasoning) return output
  const isApart =
    total === undefined || prompt === undefined ? reasoning > output : total === prompt + output + reasoning
  return isApart ? output + reasoning : output
}

function completionUsage(usage: JsonRecord, promptTokens: number | undefined): Usage {
  const details = record(usage.completion_tokens_details ?? usage.output_tokens_details)
  const reasoningTokens = first(
    details.reasoning_tokens,
    details.thinking_tokens,
    usage.reasoning_tokens,
    usage.reasoning_output_tokens,
  )
  const completion = first(usage.completion_tokens, usage.output_tokens)
  const total = count(usage.total_tokens)
  return {
    completionTokens: withReasoning(completion, reasoningTokens, promptTokens, total),
    reasoningTokens,
  }
}

/** Vertex AI's names for Gemini's tiers. */
const TRAFFIC = /^ON_DEMAND_(PRIORITY|FLEX)$/

/** OpenAI names the tier beside the usage, and the others in it. */
function serviceTierOf(usage: JsonRecord, response: JsonRecord): string | undefined {
  if (usage.speed === 'fast') return 'fast'
  const named =
    str(usage.service_tier ?? usage.serviceTier) ?? TRAFFIC.exec(str(usage.trafficType) ?? '')?.[1]
  const tier = (named ?? str(response.service_tier))?.toLowerCase()
  return tier === 'standard' ? undefined : tier
}

/** For a call whose request is in the log too. One that asked to be fast may have been served at the standard speed. */
export function servedTier(response: JsonRecord): string | undefined {
  const usage = record(response.usage)
  return serviceTierOf(usage, response) ?? (usage.speed === 'standard' ? 'standard' : undefined)
}

/**
 * A usage object of OpenAI (chat or Responses), Anthropic, LiteLLM, DeepSeek or Gemini, normalised. A field
 * that the provider left out stays absent; undefined if the object has no count at all.
 */
export function readUsage(raw: unknown, response?: unknown): Usage | undefined {
  const source = record(raw)
  const prompt = promptUsage(source)
  const isGemini = (source.promptTokenCount ?? source.prompt_token_count) != null
  const usage = defined(
    isGemini ? geminiUsage(source) : Object.assign(prompt, completionUsage(source, prompt.promptTokens)),
  )
  if (Object.keys(usage).length === 0) return undefined
  const serviceTier = serviceTierOf(source, record(response))
  return serviceTier === undefined ? usage : { ...usage, serviceTier }
}

/** Counts under a producer's own names. */
interface NamedCounts {
  /** The whole prompt. */
  readonly prompt?: unknown
  /** In place of `prompt`: the part of it that was neither read from the cache nor written to it. */
  readonly uncached?: unknown
  readonly read?: unknown
  readonly written?: unknown
  /** With the reasoning, unless `total` or a larger `reasoning` shows that it is apart. */
  readonly output?: unknown
  readonly reasoning?: unknown
  readonly total?: unknown
}

/** Undefined if there is no count but zeros, which agents write for a call whose server reported nothing. */
export function usageFrom(counts: NamedCounts): Usage | undefined {
  const [cachedTokens, cacheWriteTokens] = [count(counts.read), count(counts.written)]
  const reasoningTokens = count(counts.reasoning)
  const promptTokens = count(counts.prompt) ?? plus(count(counts.uncached), cachedTokens, cacheWriteTokens)
  const completionTokens = withReasoning(
    count(counts.output),
    reasoningTokens,
    promptTokens,
    count(counts.total),
  )
  const usage = defined({ promptTokens, cachedTokens, cacheWriteTokens, completionTokens, reasoningTokens })
  return promptTokens || completionTokens ? usage : undefined
}
