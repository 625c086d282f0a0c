import { z } from 'zod'
import { eventSchema } from './events'
import { extraSchema } from './message-schema'
import { OUTCOME_SOURCES, OUTCOMES } from './outcome'

export const MAIN_LANE = 'main'

export const laneSchema = z.object({
  id: z.string(),
  kind: z
    .enum(['main', 'subagent', 'auxiliary', 'rewind'])
    .describe("Calls in an auxiliary lane (a summariser, a judge) are costed, and are not the agent's."),
  name: z.string().optional(),
  startedBy: z.string().optional().describe('The id of the event that started the lane.'),
  forkAfter: z
    .string()
    .optional()
    .describe("The lane starts from the context of this event's lane, as it stood after the event."),
})

/** What one source says of how a run ended. */
export const verdictSchema = z.object({
  source: z.enum(OUTCOME_SOURCES),
  outcome: z.enum(OUTCOMES).optional(),
  reward: z.number().optional(),
  by: z.string().optional().describe('The person, the outcome file or the model.'),
  at: z.iso.datetime().optional().describe('When a person said it.'),
})

export const headerSchema = z.object({
  name: z.string(),
  format: z.string().describe('The format that the run was first read from.'),
  sourceId: z.string().optional().describe("The producer's id for the run. It stays while a log grows."),
  fidelity: z
    .enum(['captured', 'rebuilt', 'partial'])
    .describe('The log holds each request, or all that is needed to rebuild it, or less.'),
  caveats: z.array(z.string()).optional().describe('What this log cannot tell, a sentence each.'),
  task: z.string().optional(),
  benchmark: z.string().optional().describe('The set of tasks within which `task` is an id.'),
  attempt: z.string().optional(),
  agent: z.string().optional(),
  model: z.string().optional(),
  strategy: z.string().optional().describe('The setting that Pleat ran it under, such as `mask:keep=4`.'),
  budget: z.number().int().positive().optional().describe('The context budget, in tokens.'),
  outcome: z.enum(OUTCOMES).optional(),
  outcomeSource: z
    .enum(OUTCOME_SOURCES)
    .optional()
    .describe('Where the outcome comes from. The values are in order of rank, and the default is `log`.'),
  outcomeBy: z.string().optional().describe('The person, the outcome file or the model that gave it.'),
  verdicts: z
    .array(verdictSchema)
    .optional()
    .describe('What each source says, highest rank first, if the fields above do not tell it all.'),
  reward: z.number().optional(),
  exitReason: z.string().optional(),
  referenceAnswer: z.string().optional(),
  cost: z.number().optional().describe("The log's own total, in US dollars."),
  example: z.boolean().optional().describe('True for a run that Pleat generated.'),
  extra: extraSchema.optional(),
})

/** The events of all lanes are in one list, in the order in which they happened. */
export const logSchema = z.object({
  header: headerSchema,
  lanes: z.array(laneSchema),
  events: z.array(eventSchema),
})

export type Lane = z.infer<typeof laneSchema>
export type OutcomeVerdict = z.infer<typeof verdictSchema>
export type Header = z.infer<typeof headerSchema>
export type Log = z.infer<typeof logSchema>
