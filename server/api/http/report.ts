import { checked } from '@/server/common/checked'
import { assumptionsSchema } from '@/server/runs/assumptions'
import { downloadHeaders, sendDownload } from './download'
import type { Handler } from './route'

export const sendReport: Handler<{ id: string }> = async (store, request, { id }) => {
  const assumed = checked(assumptionsSchema, Object.fromEntries(new URL(request.url).searchParams))
  const headers = await downloadHeaders(store, id, {
    mediaType: 'text/html; charset=utf-8',
    extension: 'html',
  })
  return sendDownload(store, { id, as: 'report', assumed }, headers)
}
