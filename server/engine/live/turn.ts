import { z } from 'zod'
import { eventSchema } from '../log/events'
import { laneSchema } from '../log/log'

const count = z.int().nonnegative()

const historyEntrySchema = z.object({ key: z.string(), id: z.string(), tokens: count })

const comingSchema = z.object({
  time: z.number(),
  model: z.string().optional(),
  longLived: z.boolean().optional(),
  serviceTier: z.string().optional(),
  askedThinking: z.string().optional(),
  effort: z.string().optional(),
})

/**
 * All that one request of the agent added. The turns of a session form a tree, and the events on the way from its
 * root to a turn are the log that the strategy worked on, so a session can go on from any of them.
 */
export const liveTurnSchema = z.object({
  id: z.string(),
  parent: z.string().optional(),
  /** False if it starts again from its parent's prompt, as a retry does. */
  afterReply: z.boolean(),
  /** `frozen`: the edits so far stay, and no new one is made. `untouched`: the request goes as it came. */
  mode: z.enum(['managed', 'frozen', 'untouched']),
  /** The strategy and its parameters. */
  setting: z.string(),
  /** Digests by which a later request is known to continue this one: see `RequestSignature`. */
  marks: z.object({
    whole: z.string(),
    first: z.string(),
    last: z.string(),
    summary: z.string().optional(),
    reply: z.string().optional(),
  }),
  /** They begin with the parent's `tail`, in the form in which this request sent it back. */
  events: z.array(eventSchema),
  /** The last call, and its reply if it had one. */
  tail: z.array(eventSchema),
  /** Each time that the strategy acted: the stretch of `events` that it wrote, and the call that was to come. */
  steppings: z.array(z.object({ start: count, end: count, coming: comingSchema })),
  /** The agent's history is so many of the parent's messages, then these. */
  history: z.object({ kept: count, added: z.array(historyEntrySchema) }),
  /** The calls that wrote summaries or read them, a lane each. */
  side: z.object({ lanes: z.array(laneSchema), events: z.array(eventSchema) }),
  /** Faults, and the strategy's findings. */
  notes: z.array(z.string()),
})

export type LiveTurn = z.infer<typeof liveTurnSchema>
export type LiveMode = LiveTurn['mode']
/** A message of the agent's history: the digest of what it says, its item in the log, and its size. */
export type HistoryEntry = z.infer<typeof historyEntrySchema>

/** The turn of a request that no strategy worked on. It serves only to know the requests that follow. */
export const passedTurn = (id: string, { marks }: Pick<LiveTurn, 'marks'>): LiveTurn => ({
  id,
  afterReply: false,
  mode: 'untouched',
  setting: '',
  marks,
  events: [],
  tail: [],
  steppings: [],
  history: { kept: 0, added: [] },
  side: { lanes: [], events: [] },
  notes: [],
})
