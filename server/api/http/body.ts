import { UserError } from '@/server/common/control'
import { streamOf } from '@/server/common/stream'

export const LARGEST_BODY_MB = 32
const DRAIN_MS = 10_000

export class BodyTooLarge extends UserError {}

/** Many clients read no answer until they have sent everything, and would see only a reset. */
async function drain(reader: ReadableStreamDefaultReader<Uint8Array>): Promise<void> {
  for (const deadline = Date.now() + DRAIN_MS; Date.now() < deadline;) if ((await reader.read()).done) return
  await reader.cancel()
}

/** A request's body. It throws `TooLarge` as soon as that is declared or seen, without waiting for the rest. */
export async function* limitedBody(
  request: Request,
  limit: number,
  refusal: string,
): AsyncGenerator<Uint8Array> {
  const reader = request.body?.getReader()
  if (!reader) return
  const isDeclaredLarge = Number(request.headers.get('Content-Length')) > limit
  for (let size = 0; !isDeclaredLarge;) {
    const { done, value } = await reader.read()
    if (done) return
    if ((size += value.length) > limit) break
    yield value
  }
  drain(reader).catch(() => {})
  throw new BodyTooLarge(refusal)
}

/** The same request, whose body has a limit where it is read whole. As a stream, which is how uploads are read, it has none. */
export function withBodyLimit(request: Request): Request {
  const { url, method, headers, signal, body } = request
  // The server reads no further than a declared length.
  if (!body || Number(headers.get('Content-Length') ?? Infinity) <= LARGEST_BODY_MB << 20) return request
  const init = { method, headers, signal, body, duplex: 'half' }
  const copy = new Request(url, init)
  const refusal = `The request is larger than ${LARGEST_BODY_MB} MB.`
  const whole = (): Response =>
    new Response(streamOf(limitedBody(copy, LARGEST_BODY_MB << 20, refusal)), { headers })
  return Object.assign(copy, {
    json: () => whole().json(),
    text: () => whole().text(),
    formData: () => whole().formData(),
    arrayBuffer: () => whole().arrayBuffer(),
  })
}
