import { downloadBody, downloadHeaders } from './download'
import type { Handler } from './route'

export const sendReport: Handler<{ id: string }> = async (store, _, { id }) => {
  const headers = await downloadHeaders(store, id, {
    mediaType: 'text/html; charset=utf-8',
    extension: 'html',
  })
  return new Response(await downloadBody(store, id, 'report'), { headers })
}
