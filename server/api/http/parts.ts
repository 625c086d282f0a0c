import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import { readPackedPart, type PartName } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { storeHolding } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { sendFailure } from './route'

const PART_PATH = /^\/api\/runs\/([^/?]+)\/(skeleton|labels)(?:\?|$)/
const JSON_TYPE = { 'Content-Type': 'application/json' }

const [compress, expand] = [promisify(gzip), promisify(gunzip)]

/** The JSON of a `TailedPart`. Nothing is parsed, and zlib works in its own threads. */
async function joined(part: Uint8Array, tail: Uint8Array): Promise<Buffer> {
  const pieces = ['{"part":', await expand(part), ',"tail":', await expand(tail), '}']
  return Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)))
}

async function bodyOf(store: Store, id: string, name: PartName, takesGzip: boolean): Promise<Uint8Array> {
  const { part, tail } = await readPackedPart(store, id, name)
  if (!tail) return takesGzip ? part : expand(part)
  return takesGzip ? compress(await joined(part, tail), { level: 1 }) : joined(part, tail)
}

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

  const takesGzip = headers['accept-encoding']?.includes('gzip') ?? false
  const body = await bodyOf(store, id, name, takesGzip)
  const encoding = takesGzip ? { 'Content-Encoding': 'gzip' } : {}
  response.writeHead(200, { ...caching, ...JSON_TYPE, ...encoding, 'Content-Length': body.length }).end(body)
}

/**
 * Answers GET /api/runs/ID/skeleton and /labels with the stored gzip as it is, or with a `TailedPart`, and passes on all else.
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
