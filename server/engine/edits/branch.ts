import { z } from 'zod'
import { eventSchema } from '../log/events'
import { headerSchema, laneSchema, verdictSchema } from '../log/log'
import { modelLabelSchema, TEXTS } from './draft'

/** Finds an event again after a re-import: by the source's id, or else by what it says. */
export const anchorSchema = z.object({ id: z.string(), hash: z.string() })

const replaces = anchorSchema.describe('The replace event or the reply of a memory call.')

export const reviewSchema = z
  .enum(['accepted', 'edited'])
  .optional()
  .describe("Whether the author took the model's work as it was, or changed it.")

const authorship = {
  author: z.string().optional().describe("The person who saved it. The default is the branch's author."),
  model: modelLabelSchema.optional().describe('Set on an edit that a model proposed.'),
  review: reviewSchema,
}

/** A new step. With `replaces`, that memory call is deleted first. */
const stepEdit = z.object({
  id: z.string(),
  after: anchorSchema.describe('The assistant message of the step that the edit follows.'),
  replaces: replaces.optional(),
  ...authorship,
})

export const teacherEditSchema = z.discriminatedUnion('kind', [
  stepEdit.extend({
    kind: z.literal('compress'),
    from: anchorSchema.describe('The assistant message of the first step in the range.'),
    to: anchorSchema.describe('The assistant message of the last step in the range.'),
    ...TEXTS.compress,
  }),
  stepEdit.extend({ kind: z.literal('manage_context'), ...TEXTS.manage_context }),
  stepEdit.extend({ kind: z.literal('query_memory'), ...TEXTS.query_memory }),
  stepEdit.extend({ kind: z.literal('action'), ...TEXTS.action }),
  stepEdit.extend({ kind: z.literal('answer'), ...TEXTS.answer }),
  z.object({ kind: z.literal('delete'), id: z.string(), replaces, ...authorship }),
  z.object({ kind: z.literal('rewrite'), id: z.string(), replaces, summary: z.string(), ...authorship }),
])

/** A stretch that a model wrote during a replay, in place of the steps that were carried over. */
const replayEdit = z.object({
  kind: z.literal('replay'),
  id: z.string(),
  after: anchorSchema.optional().describe('The assistant message of the step before. Without it, the task.'),
  lane: z.string(),
  events: z.array(eventSchema).describe('Calls, replies, observations and ops, with any auxiliary calls.'),
  lanes: z.array(laneSchema).optional().describe('The auxiliary lanes that it adds.'),
  budget: headerSchema.shape.budget.describe('The context budget that the model was held to.'),
  verification: z
    .object({
      job: z.string().describe('The same for the rollouts that are counted together.'),
      rollouts: z.int().positive().describe('How many those are, with the controls.'),
      edits: z.string().describe('A digest of the edits that they try.'),
      control: z.boolean().describe('True for a rollout without those edits.'),
      model: z.string(),
    })
    .optional()
    .describe("Set if it is one of the rollouts by which a task's tests try a branch's edits."),
  ending: z
    .object({
      exitReason: z.string(),
      outcome: headerSchema.shape.outcome,
      decidedBy: z.enum(['reference', 'judge', 'person', 'overflow', 'tests']).optional(),
      reward: headerSchema.shape.reward,
      tests: z
        .object({ reward: z.number().optional(), fault: z.string().optional(), output: z.string() })
        .optional()
        .describe("What the task's tests printed, and their reward or why they gave none."),
    })
    .optional()
    .describe('Absent for a single step, and while the replay goes on.'),
})

export const editSchema = z.discriminatedUnion('kind', [...teacherEditSchema.options, replayEdit])

/** A branch's log is its parent's with the edits applied in order. It forks at the earliest of them. */
export const branchSchema = z.object({
  id: z.string(),
  name: z.string(),
  parent: z.string().optional().describe('Another branch. The default is the recorded run.'),
  author: z.string(),
  createdAt: z.iso.datetime(),
  edits: z.array(editSchema),
  verdict: verdictSchema
    .pick({ outcome: true, by: true, at: true })
    .extend({ ending: z.string().optional().describe('The id of the edit that gave the branch its ending.') })
    .optional()
    .describe('The outcome that a person set for this branch.'),
})

export type Anchor = z.infer<typeof anchorSchema>
export type ModelLabel = z.infer<typeof modelLabelSchema>
export type TeacherEdit = z.infer<typeof teacherEditSchema>
export type Edit = z.infer<typeof editSchema>
export type Branch = z.infer<typeof branchSchema>
