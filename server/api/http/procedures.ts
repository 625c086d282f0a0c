import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { incomingMessageToRequest } from '@trpc/server/adapters/node-http'
import { LARGEST_BODY_MB } from './body'

const PROCEDURE_PATH = /^\/api\/trpc\/[^/?]+(?:\?|$)/

async function answer(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const { trpcRoute } = await import('./trpc')
  // The adapter buffers what nobody reads, so it needs a limit. The route's lower one has the better message.
  const request = incomingMessageToRequest(incoming, outgoing, { maxBodySize: (LARGEST_BODY_MB + 1) << 20 })
  const response = await trpcRoute(request, { params: Promise.resolve({}) })
  outgoing.statusCode = response.status
  outgoing.setHeaders(response.headers)
  if (response.body && response.headers.get('Content-Type')?.startsWith('text/event-stream')) {
    outgoing.flushHeaders()
    await pipeline(Readable.from(response.body), outgoing)
  } else outgoing.end(Buffer.from(await response.arrayBuffer()))
}

/**
 * Answers /api/trpc/ as the app's route does, and passes on all else. Next's routing takes longer than most
 * procedures, and a page asks for several at each step.
 */
export const withProcedures =
  (next: RequestListener): RequestListener =>
  (request, response) => {
    if (!PROCEDURE_PATH.test(request.url ?? '') || !['GET', 'POST'].includes(request.method ?? ''))
      return next(request, response)
    // The route gives its failures as responses, so this is a client that has gone.
    answer(request, response).catch(() => response.destroy())
  }
