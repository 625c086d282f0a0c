import type { Command } from 'commander'
import { UserError } from '@/server/common/control'
import type { RolloutPlan } from '@/server/evaluation/plan'
import type { SetJob } from '@/server/replay/order'
import { printError } from './output'
import { parseAmount, parseCount } from './simulation-options'

/** Of a command that lets a model work in sandboxes. */
export interface RolloutOptions {
  readonly sandbox?: string
  readonly sandboxMinutes?: number
  readonly maxSteps?: number
  readonly maxTokens?: number
  readonly maxCost?: number
  readonly replyTokens?: number
  readonly temperature?: number
  readonly yes?: boolean
}

/** Where a rollout runs, and how far. The cost limit is the command's own, since commands differ in what it covers. */
export const withRolloutSettings = (command: Command, temperature = 'of the rollouts'): Command =>
  command
    .option('--sandbox <name>', 'local, or harbor:NAME, such as harbor:docker')
    .option('--sandbox-minutes <n>', 'the longest that a sandbox of Harbor may run', parseAmount)
    .option('--max-steps <n>', 'for each rollout (30)', parseCount)
    .option('--max-tokens <n>', 'prompt and reply tokens for each rollout', parseCount)
    .option('--reply-tokens <n>', 'the most in one reply (1024)', parseCount)
    .option('--temperature <t>', temperature, parseAmount)
    .option('--yes', 'start work that can cost money, with no limit on it')

export const withRolloutOptions = (command: Command): Command =>
  withRolloutSettings(command).option('--max-cost <dollars>', 'for the calls of all rollouts', parseAmount)

export const rolloutFieldsOf = (
  options: RolloutOptions,
): Pick<SetJob, 'sandbox' | 'sandboxMinutes' | 'yes' | 'temperature' | 'limits'> & {
  maxTokens: number | undefined
} => ({
  sandbox: options.sandbox,
  sandboxMinutes: options.sandboxMinutes,
  yes: options.yes,
  temperature: options.temperature,
  maxTokens: options.replyTokens,
  limits: { steps: options.maxSteps, tokens: options.maxTokens, cost: options.maxCost },
})

/** Prints a plan, and refuses one that can cost money unless it has a limit or `--yes`. */
export function announce({ text, needsConsent }: RolloutPlan, { yes }: RolloutOptions): void {
  if (text) printError(text)
  if (needsConsent && !yes)
    throw new UserError(
      'That can cost money, so nothing was run. Limit a model with --max-cost and a sandbox with --sandbox-minutes, or add --yes.',
    )
}
