import * as http from 'node:http'
import * as https from 'node:https'
import { pipeline } from 'node:stream'
import { urlToHttpOptions } from 'node:url'
import { ProxyAgent } from 'proxy-agent'
import { isLoopback } from '@/server/access/settings'
import { must } from '@/server/common/control'

/** Names the run that a call belongs to. It is not passed on. */
export const RUN_HEADER = 'x-pleat-run'
/** These describe one connection, not the message (RFC 9110, section 7.6.1). */
const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-connection',
  'proxy-authorization',
  'te',
  'trailer',
  'upgrade',
]
/** A larger body is passed on, and not recorded. */
export const MAX_BODY_BYTES = 128 * 1024 * 1024

/** Follows HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, as the agent would have. */
const BY_ENVIRONMENT = new ProxyAgent({ keepAlive: true })

export interface Body {
  /** As they went over the wire. Undefined if there were too many. */
  readonly bytes: Uint8Array | undefined
  readonly encoding: string | undefined
}

/** The request's path under the upstream's. A `/v1` that both have is not doubled. */
export function targetOf(upstream: URL, url: string): string {
  const base = upstream.pathname.replace(/\/+$/, '')
  const path = (/^\/v1([/?]|$)/.test(url) ? base.replace(/\/v1$/, '') : base) + url
  return upstream.search ? path + (url.includes('?') ? '&' : '?') + upstream.search.slice(1) : path
}

/** Names keep their case and their order, and repeated ones stay apart. */
export function headersOf(message: http.IncomingMessage, dropped: readonly string[]): string[] {
  const skip = [...HOP_BY_HOP, ...dropped]
  const { rawHeaders } = message
  return rawHeaders.filter((_, index) => !skip.includes(rawHeaders[index - (index % 2)]?.toLowerCase() ?? ''))
}

/** Keeps a copy of a body as it flows past. `read` is what has gone by already. */
export function tap(message: http.IncomingMessage, read: Uint8Array = new Uint8Array()): () => Body {
  let size = read.length
  let chunks = size > MAX_BODY_BYTES ? undefined : [read]
  message.on('data', (chunk: Buffer) => {
    size += chunk.length
    if (size > MAX_BODY_BYTES) chunks = undefined
    chunks?.push(chunk)
  })
  return () => ({ bytes: chunks && Buffer.concat(chunks), encoding: message.headers['content-encoding'] })
}

export interface Forwarded {
  status?: number | undefined
  error?: string
  body?: () => Body
}

/** Opens a request to the upstream with the agent's path and headers. `own` take the place of those of their names. */
export function openUpstream(
  upstream: URL,
  request: http.IncomingMessage,
  own: Readonly<Record<string, string | undefined>> = {},
): http.ClientRequest {
  const { auth, ...address } = urlToHttpOptions(upstream)
  const login =
    auth && !request.headers.authorization
      ? ['Authorization', `Basic ${Buffer.from(auth).toString('base64')}`]
      : []
  const passed = headersOf(request, ['host', 'expect', RUN_HEADER, ...Object.keys(own)])
  const added = Object.entries(own).flatMap(([name, value]) => (value === undefined ? [] : [name, value]))
  const isSecure = upstream.protocol === 'https:'
  // llama-server loses a request that follows a stream on one connection, and reuse saves little without TLS.
  const reuse = isSecure ? [] : ['Connection', 'close']
  const outgoing = (isSecure ? https : http).request({
    ...address,
    agent: isLoopback(upstream.hostname) ? undefined : BY_ENVIRONMENT,
    method: request.method,
    path: targetOf(upstream, request.url ?? '/'),
    setHost: false,
  })
  // One by one, since the HTTP proxy's agent cannot read headers that were given as a list.
  const headers = ['Host', upstream.host, ...login, ...passed, ...added, ...reuse]
  for (let at = 0; at < headers.length; at += 2)
    outgoing.appendHeader(must(headers[at]), must(headers[at + 1]))
  return outgoing
}

export const BROKEN_OFF = 'The upstream server broke off its answer.'
export const HUNG_UP = 'The client closed the connection before the answer ended.'

export const unreachableText = (upstream: URL, { code = 'no answer' }: NodeJS.ErrnoException): string =>
  `Pleat could not reach ${upstream.origin} (${code}).`

export function answerUnreachable(response: http.ServerResponse, message: string): void {
  response.writeHead(502, { 'Content-Type': 'application/json' })
  response.end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }))
}

/**
 * Passes one request on and its answer back, each chunk as it comes. The outcome fills in as that happens. `read` is
 * the part of the request's body that has been taken from it already.
 */
export function forward(
  upstream: URL,
  request: http.IncomingMessage,
  response: http.ServerResponse,
  keepsBody: boolean,
  read?: Uint8Array,
): Forwarded {
  const outcome: Forwarded = {}
  const outgoing = openUpstream(upstream, request)
  outgoing.on('response', (answer) => {
    outcome.status = answer.statusCode
    // A client of HTTP/1.0 cannot take chunks, so the framing is left to this server.
    response
      .writeHead(answer.statusCode ?? 502, answer.statusMessage, headersOf(answer, ['transfer-encoding']))
      .flushHeaders()
    answer.on('error', () => (outcome.error ??= BROKEN_OFF))
    pipeline(answer, response, () => undefined)
    if (keepsBody) outcome.body = tap(answer)
  })
  outgoing.on('error', (error) => {
    request.resume()
    if (response.headersSent || response.destroyed) return
    answerUnreachable(response, (outcome.error = unreachableText(upstream, error)))
  })
  response.on('close', () => {
    if (response.writableFinished) return
    outcome.error ??= HUNG_UP
    outgoing.destroy()
  })
  if (read) outgoing.write(read)
  request.pipe(outgoing)
  return outcome
}
