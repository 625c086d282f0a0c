import { z } from 'zod'
import { nameSchema } from '@/server/common/name'

/** The fields by whose values runs are picked and grouped. */
export const FACETS = ['outcome', 'model', 'tag', 'format', 'agent', 'folder', 'task'] as const
export type Facet = (typeof FACETS)[number]

/** Among a facet's values, stands for the runs that have none. */
export const NONE = '(none)'

/** The fields that take a range. */
export const FIGURES = [
  'modelCalls',
  'toolCalls',
  'peakTokens',
  'promptTokens',
  'cacheHitRate',
  'cacheBreaks',
  'compactions',
  'findings',
  'cost',
  'reward',
] as const
export type Figure = (typeof FIGURES)[number]

export const RUN_SORTS = [
  ...FIGURES,
  'name',
  'outcome',
  'model',
  'format',
  'agent',
  'folder',
  'task',
  'attempt',
  'duration',
  'date',
  'startedAt',
  'createdAt',
  'updatedAt',
] as const
export type RunSort = (typeof RUN_SORTS)[number]

export const GROUP_SORTS = [
  'key',
  'runs',
  'solvedRate',
  'modelCalls',
  'peakTokens',
  'promptTokens',
  'cacheHitRate',
  'compactions',
  'findings',
  'cost',
] as const
export type GroupSort = (typeof GROUP_SORTS)[number]

export const LONGEST_QUERY = 1000
export const LARGEST_SAMPLE = 100_000

/** An object with the same value under each key. */
export const forEachKey = <Key extends string, Value>(
  keys: readonly Key[],
  value: Value,
): Record<Key, Value> => Object.fromEntries(keys.map((key) => [key, value])) as Record<Key, Value>

export const tagSchema = nameSchema('tag')
  .regex(/^[^,"]*$/, 'A tag cannot hold a comma or a double quote.')
  .refine((tag) => tag !== NONE, `${NONE} stands for the runs without a tag.`)
export const projectNameSchema = nameSchema('project’s name')
export const viewNameSchema = nameSchema('view’s name')

const rangeSchema = z.object({ min: z.number().optional(), max: z.number().optional() })
export type FigureRange = z.infer<typeof rangeSchema>

/**
 * Picks runs of a project: those that pass every field given. A facet passes any of its values. A range
 * includes its ends, and leaves out runs whose figure is unknown.
 */
export const runFilterSchema = z.strictObject({
  q: z
    .string()
    .max(LONGEST_QUERY)
    .optional()
    .describe("Words in one message, or part of a run's name, task or model."),
  ids: z.array(z.string().max(200)).optional(),
  except: z.array(z.string().max(200)).optional().describe('The ids of runs to leave out, also of a sample.'),
  ...forEachKey(FACETS, z.array(z.string().max(500)).max(200).optional()),
  ...forEachKey(FIGURES, rangeSchema.optional()),
  from: z.iso
    .date()
    .optional()
    .describe('The first day, in UTC, on which a run started, or else was imported.'),
  to: z.iso.date().optional().describe('The last such day.'),
  question: z.string().max(80).optional().describe('The rubric of a question. Alone, it leaves out no run.'),
  answer: z
    .array(z.string().max(20))
    .max(4)
    .optional()
    .describe("A model's answer to it: Yes, No or Unclear."),
  deleted: z.boolean().optional().describe('The deleted runs, in place of the others.'),
  sample: z
    .object({ size: z.int().min(1).max(LARGEST_SAMPLE), seed: z.int() })
    .optional()
    .describe('So many of the runs that pass the rest, the same ones for the same seed.'),
})
export type RunFilter = z.infer<typeof runFilterSchema>

const paged = z.object({
  filter: runFilterSchema.default({}),
  descending: z.boolean().default(true),
  page: z.int().min(0).max(1e7).default(0),
  pageSize: z.int().min(1).max(500).default(100),
})

export const runQuerySchema = paged.extend({ sort: z.enum(RUN_SORTS).default('createdAt') })
export type RunQuery = z.infer<typeof runQuerySchema>

export const groupQuerySchema = paged.extend({
  by: z.enum(FACETS),
  sort: z.enum(GROUP_SORTS).default('runs'),
  containing: z.string().max(500).optional().describe("Part of a group's key."),
})
export type GroupQuery = z.infer<typeof groupQuerySchema>
