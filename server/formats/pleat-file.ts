import { z } from 'zod'
import { runSchema } from './shared/run'

export const PLEAT_VERSION = 1

/** One run, as the `pleat` file format holds it. See docs/pleat-file.md. */
export const pleatFileSchema = z
  .object({ format: z.literal('pleat'), version: z.literal(PLEAT_VERSION), ...runSchema.shape })
  .meta({ title: 'A Pleat run' })

export const pleatJsonSchema = (): object => z.toJSONSchema(pleatFileSchema, { io: 'input' })
