import { z } from 'zod'
import { PROFILE_NAMES } from '@/server/engine/cache'
import { settingSchema } from '@/server/engine/strategies'
import { selectionSchema } from '@/server/runs/selection'
import { gridSchema } from './shared/sweep'

const rate = z.number().nonnegative()

/** What is left out comes from each run. */
const chosen = {
  budget: z.int().positive().optional(),
  profile: z.enum(PROFILE_NAMES).optional(),
  keepOps: z.boolean().optional(),
  price: z
    .object({ input: rate, output: rate, cacheRead: rate, cacheWrite: rate.optional() })
    .optional()
    .describe('US dollars for a million tokens, for every model.'),
}

export const sweepOrderSchema = selectionSchema.extend({ ...chosen, grid: gridSchema })

export type SweepOrder = z.output<typeof sweepOrderSchema>

export const summariesOrderSchema = z.object({
  id: z.string(),
  ...chosen,
  setting: settingSchema,
  endpoint: z.string().describe('The id of the saved endpoint whose model writes them.'),
})

export type SummariesOrder = z.output<typeof summariesOrderSchema>
