import { version } from '@/package.json'
import { compact } from '@/server/common/figures'
import { liveCommand } from '@/server/compare/shared/live-command'
import type { Setting } from '@/server/engine/strategies'
import type { RemedyId } from './shared/measures'

/** Results are kept until the next release, whose strategies may differ. Raise the number if a remedy changes. */
export const REMEDIES_VERSION = `${version} 2`

/** What the remedies would have done to one run. Costs are US dollars. */
export interface RunRemedies {
  /** The simulated cost with no change, which savings are stated against. Null for a run with no price. */
  readonly base: number | null
  /** For each remedy that changes something: what it saves, and how many more facts it puts at risk. */
  readonly outcomes: readonly (readonly [id: RemedyId, saving: number, facts: number])[]
  /** For each tool on offer: what leaving out its schema saves, or null if the run called it. */
  readonly tools: readonly (readonly [name: string, saving: number | null])[]
}

export interface StrategyRemedy {
  readonly setting: Setting
  /** Whether the run's own compactions stay. */
  readonly keepOps: boolean
  readonly budget?: number
}

const [WINDOW, THRESHOLD] = [200_000, 0.5]
export const EARLIER_COMPACTION_TOKENS = WINDOW * THRESHOLD

export const STRATEGY_REMEDIES = {
  payback: { setting: { strategy: 'payback' }, keepOps: true },
  mask: { setting: { strategy: 'mask', params: { every: 32 } }, keepOps: true },
  compactEarlier: {
    setting: { strategy: 'summarize', params: { threshold: THRESHOLD } },
    keepOps: false,
    budget: WINDOW,
  },
} as const satisfies Partial<Record<RemedyId, StrategyRemedy>>

export interface RemedyAdvice {
  readonly title: string
  /** What it does, and what the figure leaves out. */
  readonly how: string
  /** A line for a shell or, where the agent has no switch that Pleat knows of, the setting to change. */
  readonly command: string | null
  readonly setting: string | null
}

/** By the format of an agent's logs. */
const PROGRAMS = new Map([
  ['claude-code', 'claude'],
  ['codex', 'codex'],
  ['mini-swe-agent', 'mini'],
])

/** A tool's name comes from a log, so only a plain word goes into a command. */
export const isPlainToolName = (name: string): boolean => /^\w[\w.-]{0,99}$/.test(name)

/** How to apply a remedy to the agent that writes logs in this `format`. `tools` are those that no run called. */
export function adviceOn(id: RemedyId, format: string, tools: readonly string[]): RemedyAdvice {
  const applied = (claudeCode: string, setting: string): Pick<RemedyAdvice, 'command' | 'setting'> =>
    format === 'claude-code' ? { command: claudeCode, setting: null } : { command: null, setting }
  const live = ({ setting, budget }: StrategyRemedy): Pick<RemedyAdvice, 'command' | 'setting'> => ({
    command: liveCommand(setting, budget, PROGRAMS.get(format) ?? 'YOUR_AGENT'),
    setting: null,
  })
  switch (id) {
    case 'payback':
      return {
        title: 'Mask old tool results when it pays',
        how: 'Swaps them for stubs, which the agent can fetch back.',
        ...live(STRATEGY_REMEDIES.payback),
      }
    case 'mask':
      return {
        title: 'Mask old tool results in batches',
        how: 'Every 32 results, all but the newest 8 become stubs.',
        ...live(STRATEGY_REMEDIES.mask),
      }
    case 'compactEarlier':
      return {
        title: `Compact at ${compact(EARLIER_COMPACTION_TOKENS)} tokens`,
        how: 'Summarises sooner. Redoing lost work is not counted.',
        ...live(STRATEGY_REMEDIES.compactEarlier),
      }
    case 'longCache':
      return {
        title: 'Keep the cache for an hour',
        how: 'It outlasts most pauses, and each write costs more.',
        ...applied('ENABLE_PROMPT_CACHING_1H=1 claude', 'Add "ttl": "1h" to each cache_control.'),
      }
    case 'shortCache':
      return {
        title: 'Keep the cache for five minutes only',
        how: 'Each write costs less, and every longer pause loses it.',
        ...applied('FORCE_PROMPT_CACHING_5M=1 claude', 'Take "ttl": "1h" out of each cache_control.'),
      }
    case 'dropTools':
      return {
        title:
          tools.length > 1
            ? `Drop ${tools.length} tools that no run called`
            : 'Drop a tool that no run called',
        how: 'Every call pays for every schema. A later task may need one.',
        ...applied(`claude --disallowedTools ${tools.join(' ')}`, `Stop offering ${tools.join(', ')}.`),
      }
  }
}
