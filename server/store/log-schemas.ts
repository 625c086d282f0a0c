import { z } from 'zod'
import { SEVERITIES, type FindingKind } from '@/server/engine/findings'
import { eventSchema, headerSchema, itemSchema, laneSchema, type PackedSkeleton } from '@/server/engine/log'
import { outlineOf } from './codec'

// What the parts and pages of a stored log hold.

export const headSchema = z.object({
  header: headerSchema.omit({ extra: true }),
  lanes: z.array(laneSchema),
  warnings: z.array(z.string()),
})

export const numberedSchema = z.discriminatedUnion('kind', [
  ...eventSchema.options,
  itemSchema.extend({ kind: z.literal('item'), lane: z.string() }),
])

/** The cells of its columns are not checked: a large run has hundreds of thousands, and each analysis reads them. */
export const packedSkeletonSchema = outlineOf<PackedSkeleton>({
  budget: z.number().optional(),
  nextId: z.number(),
  lanes: z.array(z.object({ id: z.string() })),
  kinds: z.string().regex(/^[0-5]*$/),
  tables: z.array(z.record(z.string(), z.instanceof(Array).nullable())).length(6),
})

export const tailSchema = z.object({
  length: z.number(),
  from: z.number(),
  skeleton: packedSkeletonSchema,
  labels: z.array(z.string()),
})

export const findingSchema = z.object({
  // Any name, since the detector that made it may be gone by the time that the run is refreshed.
  kind: z.custom<FindingKind>((kind) => typeof kind === 'string'),
  severity: z.enum(SEVERITIES),
  lane: z.string(),
  call: z.number(),
  message: z.string(),
  evidence: z.array(z.object({ number: z.number(), label: z.string(), quote: z.string().optional() })),
  compaction: z.number().optional(),
})
