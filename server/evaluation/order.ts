import { z } from 'zod'
import { settingSchema } from '@/server/engine/strategies'
import { setJobSchema, setOrderSchema } from '@/server/replay/order'
import { teachingOrderSchema } from '@/server/teaching/model/order'
import { VERIFY_SAMPLES } from './shared/evidence'

const { shape } = setOrderSchema

export const MOST_ARMS = 16

const common = setOrderSchema.pick({
  tasks: true,
  sandboxMinutes: true,
  yes: true,
  budget: true,
  maxTokens: true,
  temperature: true,
  seed: true,
  limits: true,
})

/** Only the command line may name a folder or a sandbox. */
const ofCommandLine = setJobSchema.pick({ taskFolder: true, sandbox: true }).shape

/** Tasks to run from their start. Each model under each strategy is an arm, and the first is the baseline. */
export const evaluationOrderSchema = common.extend({
  models: z
    .array(setOrderSchema.pick({ endpoint: true, model: true }))
    .min(1)
    .max(MOST_ARMS),
  settings: z.array(settingSchema).max(MOST_ARMS).default([]).describe('The default is append-only.'),
  samples: shape.samples.unwrap().default(1).describe('Rollouts of each task in each arm.'),
})

export const evaluationJobSchema = evaluationOrderSchema.extend({
  ...ofCommandLine,
  strategyFiles: setJobSchema.shape.strategyFiles,
})

/** What to try with its task's tests. The endpoint is the student's, and the default budget is each run's own. */
export const verificationOrderSchema = common.extend({
  endpoint: shape.endpoint,
  model: shape.model,
  proposals: z.array(z.string()).max(100_000).default([]),
  ids: z.array(z.string()).max(100_000).default([]).describe('Branches with an edit.'),
  samples: shape.samples
    .unwrap()
    .default(VERIFY_SAMPLES)
    .describe('Resumes of each edit, and as many controls.'),
})

export const verificationJobSchema = verificationOrderSchema.extend({
  ...ofCommandLine,
  /** What a model teacher is asked first. Its proposals are tried too. */
  teaching: teachingOrderSchema.optional(),
})

export type EvaluationJob = z.infer<typeof evaluationJobSchema>
export type VerificationJob = z.infer<typeof verificationJobSchema>
