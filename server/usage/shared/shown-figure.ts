import { z } from 'zod'
import { BILL_CAUSES, FILL_LISTS, REMEDY_IDS, USAGE_FACETS } from './measures'

const name = z.string().max(500)

const billFigureSchema = z.object({
  kind: z.literal('bill'),
  of: z.enum(['cost', 'tokens', 'calls', ...BILL_CAUSES]),
  /** Only the calls of these days, or of this folder, model or agent. `NONE` stands for an unknown one. */
  from: z.iso.date().optional(),
  to: z.iso.date().optional(),
  folder: name.optional(),
  model: name.optional(),
  agent: name.optional(),
  /** Only the calls with no date, or only those that have none of these values. */
  undated: z.boolean().optional(),
  except: z.object({ by: z.enum(USAGE_FACETS), values: z.array(name).max(20) }).optional(),
})

/** Names one number of the overview, so that the runs and calls behind it can be listed. */
export const shownFigureSchema = z.discriminatedUnion('kind', [
  billFigureSchema,
  z.object({ kind: z.literal('fill'), list: z.enum(FILL_LISTS), name }),
  z.object({ kind: z.literal('finding'), name }),
  z.object({ kind: z.literal('remedy'), id: z.enum(REMEDY_IDS), of: z.enum(['saving', 'risk', 'loss']) }),
])

export type BillFigure = z.infer<typeof billFigureSchema>
export type ShownFigure = z.infer<typeof shownFigureSchema>
