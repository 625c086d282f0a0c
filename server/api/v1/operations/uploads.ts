import { z } from 'zod'
import { endOf } from '@/server/jobs/queue'
import type { ImportReport } from '@/server/runs/import'
import { getJob, type JobState } from '@/server/store/jobs'
import { startImport } from '../../http/uploads'
import { json, repeatable } from '../operation'

const entry = z.object({ id: z.string(), name: z.string(), path: z.string() })

const importReport: z.ZodType<ImportReport> = z.object({
  imported: z.array(entry),
  extended: z.array(entry).describe('Stored runs that gained events, branches or grades.'),
  duplicates: z.array(entry.extend({ updated: z.literal(true).optional() })),
  failed: z.array(z.object({ path: z.string(), error: z.string() })),
  skipped: z.array(z.object({ path: z.string(), reason: z.string() })),
  warnings: z.array(z.object({ path: z.string(), line: z.int().optional(), message: z.string() })),
})

const job = z.object({
  id: z.string(),
  kind: z.string(),
  status: z.enum(['queued', 'running', 'waiting', 'done', 'failed', 'cancelled']),
  progress: z.object({ done: z.number(), total: z.number().optional() }).nullable(),
  error: z.string().nullable(),
  result: z.unknown().describe("Null until the job ends. An upload's is its import report."),
})

export const uploadRuns = json(
  'uploadRuns',
  {
    method: 'POST',
    path: '/runs',
    rule: 'teacher',
    summary: 'Import logs, and get the job that reads them',
    query: z.object({
      wait: z
        .enum(['true', 'false'])
        .default('true')
        .describe('Whether to answer only when the job has ended.'),
      column: repeatable(z.string()).describe('`field=name`, as `pleat import --column` takes it.'),
    }),
    body: {
      'multipart/form-data': z.object({
        file: z.array(z.file()).describe('Logs and archives. A file name may be a relative path.'),
      }),
    },
    answer: job.extend({ result: importReport.nullable() }),
  },
  async ({ store, request, query }) => {
    const id = await startImport(store, request)
    return (await (query.wait === 'true' ? endOf : getJob)(store, id)) as JobState<ImportReport>
  },
)

export const readJob = json(
  'getJob',
  { method: 'GET', path: '/jobs/{id}', rule: 'viewer', summary: "A job's progress and result", answer: job },
  ({ store, params }) => getJob(store, params.id),
)
