import { z } from 'zod'
import { analyse } from '@/server/engine/analysis'
import { assumptionsSchema, loadUnder } from '@/server/runs/assumptions'
import { CALL_TABLE_FORMATS, callTableOf } from '@/server/runs/call-table'
import { downloadHeaders } from '../../http/download'
import { IF_LARGE_LOG } from '../../aside/slowness'
import { download } from '../operation'

export const exportCalls = download(
  'exportCalls',
  {
    method: 'GET',
    path: '/runs/{id}/calls',
    rule: 'viewer',
    slow: IF_LARGE_LOG,
    summary: "A table of a run's calls: time, tokens, cache, cost and the cause of each break",
    query: assumptionsSchema
      .pick({ profile: true })
      .extend({ format: z.enum(['csv', 'parquet']).default('csv') }),
    mediaTypes: Object.values(CALL_TABLE_FORMATS).map(({ mediaType }) => mediaType),
  },
  async ({ store, params: { id }, query: { format, profile } }) => {
    const { mediaType, write } = CALL_TABLE_FORMATS[format]
    const headers = await downloadHeaders(store, id, { mediaType, extension: `calls.${format}` })
    const { skeleton, settings } = await loadUnder(store, id, { profile })
    return new Response(write(callTableOf(skeleton, analyse(skeleton, settings))), { headers })
  },
)
