import { z } from 'zod'
import { summariesOrderSchema } from '@/server/compare/orders'
import { spentSchema } from '@/server/store/job-columns'

const [text, count, unread] = [z.string(), z.number(), z.unknown()]
const list = <Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> => z.array(item).readonly()

const ids = list(text)
const byId = z.object({ id: text })
const ofRuns = z.object({ ids, endpoint: text.optional() })
const ofBank = z.object({ bank: text })
const paid = z.object({ spent: spentSchema.optional(), costLimit: count.optional() })
const importedRuns = list(byId.extend({ path: text }))

/** For each kind of job that has a summary of its own: the fields of its stored input and result that the summary reads. */
export const SUMMARY_FIELDS = {
  import: {
    input: z.object({ uploadId: text }),
    result: z.object({
      imported: importedRuns,
      extended: importedRuns,
      duplicates: importedRuns,
      failed: list(z.object({ path: text, error: text })),
      skipped: list(z.object({ path: text })),
    }),
  },
  examples: { input: unread, result: list(byId) },
  importWatched: {
    input: z.object({ roots: list(text), folders: list(z.object({ path: text })) }),
    result: z.object({ imported: list(unread), failed: list(z.object({ path: text, error: text })) }),
  },
  importChanges: { input: z.object({ paths: list(text) }), result: unread },
  catchUp: { input: byId, result: unread },
  move: { input: z.object({ ids, to: text }), result: z.object({ moved: count }) },
  findSecret: { input: unread, result: unread },
  purge: { input: z.object({ ids: ids.optional() }), result: unread },
  teach: {
    input: ofRuns,
    result: z.object({
      proposals: list(byId),
      failed: count.optional(),
      rejected: list(z.object({ run: text, reason: text })).default([]),
    }),
  },
  question: { input: ofRuns.extend({ rubric: text }), result: paid.extend({ answered: count, left: count }) },
  judge: { input: ofRuns, result: paid },
  extract: { input: ofBank.extend({ ids }), result: paid },
  trial: { input: ofBank.extend({ ids }), result: paid.extend({ trial: text }) },
  embedBank: { input: ofBank, result: z.object({ texts: count }) },
  importBank: { input: ofBank, result: z.object({ items: count }) },
  replay: { input: byId.extend({ endpointId: text.optional() }), result: z.object({ branchId: text }) },
  replaySet: { input: ofRuns.extend({ mode: text }), result: paid },
  evaluate: {
    input: z.object({ models: list(z.object({ endpoint: text.optional() })) }),
    result: paid.extend({ tasks: count }),
  },
  verify: { input: ofRuns.extend({ proposals: ids, teaching: ofRuns.optional() }), result: paid },
  checkEndpoint: { input: byId, result: z.object({ passed: z.boolean() }) },
  downloadModel: { input: z.object({ source: text.optional() }), result: unread },
  exact: { input: byId, result: z.object({ calls: count }) },
  refresh: {
    input: unread,
    result: z.object({
      read: count,
      analysed: count,
      kept: count,
      failed: list(byId.extend({ error: text })),
    }),
  },
  remedies: { input: unread, result: unread },
  reprice: { input: unread, result: unread },
  summaries: { input: summariesOrderSchema, result: z.record(text, unread) },
  sweep: {
    input: z.object({
      grid: list(z.object({ strategy: text })),
      ids: ids.optional(),
      filter: z.record(text, unread).optional(),
    }),
    result: z.object({ points: list(unread), runs: count }),
  },
  dataset: { input: byId, result: z.object({ number: count, examples: count }) },
  receiveTraces: { input: unread, result: unread },
  buildTraces: { input: unread, result: unread },
}
