import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import { gunzipSync } from 'node:zlib'
import { readPackedPart, type PartName } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { storeHolding } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { sendFailure } from './route'

const PART_PATH = /^\/api\/runs\/([^/?]+)\/(skeleton|labels)(?:\?|$)/
const JSON_TYPE = { 'Content-Type': 'application/json' }

/** The browser keeps a part, and asks each time whether it still holds. */
async function sendPart(
  store: Store,
  id: string,
  name: PartName,
  { headers }: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { revision, updatedAt } = await getLog(store, id)
  const ETag = `W/"${revision}-${updatedAt.getTime()}"`
  const caching = { ETag, 'Cache-Control': 'private, no-cache', Vary: 'Accept-Encoding' }
  if (headers['if-none-match']?.includes(ETag)) return void response.writeHead(304, caching).end()

  const stored = await readPackedPart(store, id, name)
  const takesGzip = headers['accept-encoding']?.includes('gzip')
  const body = takesGzip ? stored : gunzipSync(stored)
  const encoding = takesGzip ? { 'Content-Encoding': 'gzip' } : {}
  response.writeHead(200, { ...caching, ...JSON_TYPE, ...encoding, 'Content-Length': body.length }).end(body)
}

/**
 * Answers GET /api/runs/ID/skeleton and /labels with the stored gzip as it is, and passes on all else.
 * They cannot be Next routes: Next 16.5 drops a route's Content-Encoding (dist/server/send-response.js).
 */
export const withParts =
  (store: Store, next: RequestListener): RequestListener =>
  (request, response) => {
    const [, id, name] = PART_PATH.exec(request.url ?? '') ?? []
    if (id === undefined || !['GET', 'HEAD'].includes(request.method ?? '')) return next(request, response)
    storeHolding(store, id)
      .then((holder) => sendPart(holder, id, name as PartName, request, response))
      .catch((error: unknown) => sendFailure(response, error))
  }
