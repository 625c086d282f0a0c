/** One server's or provider's rules for reusing a prompt's prefix. */
export interface CacheProfile {
  readonly name: string
  readonly label: string
  /** A hit is rounded down to a multiple of this. */
  readonly block: number
  /** Shorter prefixes are not cached. */
  readonly minimum: number
  /** How long an unused prefix lasts, in milliseconds. */
  readonly lifetime: number
  /** The same, where the log shows that the client asked for the longer lifetime. */
  readonly longLifetime?: number
  /** From this time on, a client that asks for neither lifetime gets the longer. */
  readonly longByDefaultFrom?: number
  /** A self-hosted server also caches the tokens that it generates, and can release KV entries. */
  readonly selfHosted: boolean
  /** Set where only the ends of earlier prompts are entries: how many blocks back one is looked for. */
  readonly lookBack?: number
  /** Set where a change of the thinking setting, the effort or the speed loses the cache. */
  readonly keyedBySettings?: true
  /** Set where a reply shows whether thinking was on, as the log's settings may not. */
  readonly keyedByThinking?: true
  /** The flag without which the server does not report its hits. */
  readonly reportFlag?: string
}

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const SELF_HOSTED = { minimum: 0, lifetime: Infinity, selfHosted: true }
const HOSTED = { minimum: 1024, selfHosted: false }

/** docs/cache.md says which of these have been checked, and against what. */
export const PROFILES = {
  vllm: {
    name: 'vllm',
    label: 'vLLM',
    block: 16,
    reportFlag: '--enable-prompt-tokens-details',
    ...SELF_HOSTED,
  },
  sglang: { name: 'sglang', label: 'SGLang', block: 1, reportFlag: '--enable-cache-report', ...SELF_HOSTED },
  'llama.cpp': { name: 'llama.cpp', label: 'llama.cpp', block: 1, ...SELF_HOSTED },
  openai: {
    name: 'openai',
    label: 'OpenAI',
    block: 128,
    lifetime: 10 * MINUTE,
    longLifetime: 24 * HOUR,
    ...HOSTED,
  },
  'openai-breakpoints': {
    name: 'openai-breakpoints',
    label: 'OpenAI, with breakpoints',
    block: 1,
    lifetime: 30 * MINUTE,
    longLifetime: 12 * HOUR,
    lookBack: Infinity,
    ...HOSTED,
  },
  anthropic: {
    name: 'anthropic',
    label: 'Anthropic',
    block: 1,
    lifetime: 5 * MINUTE,
    longLifetime: HOUR,
    lookBack: 20,
    keyedBySettings: true,
    ...HOSTED,
  },
  gemini: { name: 'gemini', label: 'Gemini', block: 2048, lifetime: Infinity, ...HOSTED, minimum: 2048 },
} as const satisfies Record<string, CacheProfile>

export type ProfileName = keyof typeof PROFILES

export const PROFILE_NAMES = Object.keys(PROFILES) as [ProfileName, ...ProfileName[]]

export const profileNamed = (name: string): CacheProfile | undefined =>
  Object.values<CacheProfile>(PROFILES).find((profile) => profile.name === name)

/** The first pattern that matches a model's name applies. */
const PROVIDERS: readonly (readonly [RegExp, CacheProfile])[] = [
  // llama-server names a model by its file, or by the repository that it came from.
  [/gguf/i, PROFILES['llama.cpp']],
  [
    /(opus|fable|mythos|haiku)-[5-9](?!\d)|sonnet-(5[-.][5-9]|[6-9])(?!\d)/i,
    { ...PROFILES.anthropic, minimum: 512 },
  ],
  [/opus-4[-.]7(?!\d)|3([-.]5)?-haiku|mythos-preview/i, { ...PROFILES.anthropic, minimum: 2048 }],
  [/opus-4[-.]6(?!\d)/i, { ...PROFILES.anthropic, minimum: 4096 }],
  [/(opus|haiku)-4[-.]5(?!\d)/i, { ...PROFILES.anthropic, minimum: 4096, keyedByThinking: true }],
  // Later models choose for themselves when to think, so their replies say nothing of the setting.
  [
    /(opus|sonnet)-4([-.][015])?(-\d{8}|$|@)|3[-.]7-sonnet/i,
    { ...PROFILES.anthropic, keyedByThinking: true },
  ],
  [/claude|opus|sonnet|haiku/i, PROFILES.anthropic],
  [/gpt-(5\.([6-9]|\d\d)|[6-9])/i, PROFILES['openai-breakpoints']],
  // Every hit in GPT-5.5's logs is a multiple of 512. It has no other retention than 24 hours.
  [/gpt-5\.5/i, { ...PROFILES.openai, block: 512, longByDefaultFrom: 0 }],
  // The models with extended retention, which OpenAI's changelog made the default on this day.
  [
    /gpt-(5(\.[1-4])?|4\.1)(?![.\d]|-mini|-nano)/i,
    { ...PROFILES.openai, longByDefaultFrom: Date.UTC(2026, 4, 29) },
  ],
  [/gpt-(?!oss)|codex|(^|\/)o\d/i, PROFILES.openai],
  [/gemini-(3\.[5-9]|[4-9])/i, { ...PROFILES.gemini, minimum: 4096 }],
  [/gemini-3-flash/i, { ...PROFILES.gemini, block: 1024, minimum: 1024 }],
  [/gemini-2\.5-flash/i, { ...PROFILES.gemini, block: 1024 }],
  // Google gives 4,096 for Gemini 3 Pro and 3.1 Pro, and their logs have hits from about 2,000.
  [/gemini/i, PROFILES.gemini],
]

/**
 * The profile of the provider that serves a model. Any other model is taken to run on vLLM. A `chosen` profile takes
 * its place, unless it is that provider's own entry in `PROFILES`, which lacks the model's minimum and lifetime.
 */
export function profileFor(model: string | undefined, chosen?: CacheProfile): CacheProfile {
  const own = PROVIDERS.find(([pattern]) => pattern.test(model ?? ''))?.[1] ?? PROFILES.vllm
  if (!chosen) return own
  const plain = chosen.name === own.name ? profileNamed(own.name) : undefined
  return plain && plain !== own && JSON.stringify(chosen) === JSON.stringify(plain) ? own : chosen
}
