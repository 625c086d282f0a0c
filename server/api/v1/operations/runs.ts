import { z } from 'zod'
import { checked } from '@/server/common/checked'
import { BREAK_LABELS, type BreakCause } from '@/server/engine/cache'
import { OUTCOME_SOURCES } from '@/server/engine/log'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { assumptionsSchema } from '@/server/runs/assumptions'
import { viewRun } from '@/server/runs/read'
import type { Report } from '@/server/runs/shared/report'
import { LONGEST_QUERY, RUN_SORTS, runQuerySchema } from '@/server/runs/shared/run-query'
import { tablePage } from '@/server/runs/table'
import { sendExport } from '../../http/export'
import { IF_LARGE_LOG } from '../../aside/slowness'
import { download, json, repeatable } from '../operation'

const source = z.enum(['recorded', 'exact', 'estimated'])
const outcome = z.enum(['success', 'failure']).nullable()
const outcomeSource = z.enum(OUTCOME_SOURCES).nullable()
const text = z.string().nullable()
const figure = z.number().nullable()

export const pageFields = {
  page: z.coerce.number().int().min(0).default(0).describe('Counts from 0.'),
  pageSize: z.coerce.number().int().min(1).max(500).default(100),
}

const runRow = z.object({
  id: z.string(),
  name: z.string(),
  format: z.string(),
  task: text,
  attempt: text,
  agent: text,
  model: text,
  outcome,
  outcomeSource,
  reward: figure,
  tags: z.array(z.string()),
  modelCalls: z.int(),
  toolCalls: z.int(),
  compactions: z.int(),
  findings: z.int(),
  cacheBreaks: z.int(),
  peakTokens: z.number(),
  promptTokens: z.number(),
  promptSource: source,
  cachedTokens: z.number(),
  cachedSource: source,
  cost: figure.describe('In US dollars.'),
  costSource: source,
  createdAt: z.iso.datetime(),
})

export const listRuns = json(
  'listRuns',
  {
    method: 'GET',
    path: '/runs',
    rule: 'viewer',
    summary: 'A page of runs',
    query: z.object({
      q: z.string().max(LONGEST_QUERY).optional().describe('A full-text search.'),
      tag: repeatable(z.string()),
      task: repeatable(z.string()),
      model: repeatable(z.string()),
      outcome: repeatable(z.enum(['success', 'failure'])),
      sort: z.enum(RUN_SORTS).default('createdAt'),
      order: z.enum(['asc', 'desc']).default('desc'),
      ...pageFields,
    }),
    answer: z.object({ runs: z.array(runRow), total: z.int() }),
  },
  async ({ store, query: { sort, order, page, pageSize, ...filter } }) => {
    const asked = checked(runQuerySchema, { filter, sort, descending: order === 'desc', page, pageSize })
    const { rows, total } = await tablePage(store, asked)
    return { runs: rows, total }
  },
)

export const listBranches = json(
  'listBranches',
  {
    method: 'GET',
    path: '/runs/{id}/branches',
    rule: 'viewer',
    summary: "A run's branches, whose ids serve wherever a run's does",
    answer: z.array(
      z.object({
        id: z.string(),
        name: z.string(),
        parent: z.string().optional().describe('Absent for a branch of the recorded run.'),
        author: z.string(),
        createdAt: z.iso.datetime(),
      }),
    ),
  },
  async ({ store, params }) => (await viewRun(store, params.id)).branches,
)

const report: z.ZodType<Report> = z.object({
  name: z.string(),
  task: text,
  model: text,
  outcome,
  outcomeSource,
  fidelity: z.enum(['captured', 'rebuilt', 'partial']),
  caveats: z.array(z.string()),
  modelCalls: z.int(),
  toolCalls: z.int(),
  compactions: z.int(),
  recorded: z.object({ promptTokens: figure, cachedTokens: figure, completionTokens: figure }),
  totals: z.object({
    promptTokens: z.number(),
    promptSource: source,
    cachedTokens: z.number(),
    cachedSource: source,
    completionTokens: z.number(),
    completionSource: source,
    peakTokens: z.number(),
    peakKvTokens: z.number(),
    cacheBreaks: z.int(),
    breakCost: figure,
    cost: figure,
    costSource: source,
  }),
  calls: z.array(
    z.object({
      lane: z.string(),
      number: z.int().describe('From 1 in its lane, as on the timeline.'),
      promptTokens: z.number(),
      promptSource: source,
      cachedTokens: z.number(),
      cachedSource: source,
      kvTokens: z.number(),
      completionTokens: z.number(),
      completionSource: source,
      cost: figure,
      costSource: source,
      breakCause: z.enum(Object.keys(BREAK_LABELS) as BreakCause[]).nullable(),
      lostTokens: figure,
      lostCost: figure,
    }),
  ),
  findings: z.array(
    z.object({
      kind: z.string(),
      call: z.int().describe('An index into `calls`.'),
      place: z.string().describe('The call as pages and reports name it.'),
      message: z.string(),
    }),
  ),
})

export const getReport = json(
  'getReport',
  {
    method: 'GET',
    path: '/runs/{id}/report',
    rule: 'viewer',
    slow: IF_LARGE_LOG,
    summary: "A run's totals, calls and findings, as `pleat inspect --json` gives them",
    query: assumptionsSchema,
    answer: report,
  },
  async ({ store, params, query }) =>
    (await import('@/server/runs/report')).reportOfStored(store, params.id, query),
)

export const exportRun = download(
  'exportRun',
  {
    method: 'GET',
    path: '/runs/{id}/export',
    rule: 'viewer',
    summary: 'A run as a file, as `pleat export` writes it',
    query: z.object({ to: z.enum(Object.keys(EXPORTERS)).default('pleat') }),
    mediaTypes: [...new Set(Object.values(EXPORTERS).map(({ mediaType }) => mediaType))],
  },
  ({ store, request, params }) => sendExport(store, request, params),
)
