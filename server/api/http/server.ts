import { createServer, type RequestListener, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setImmediate as breathe } from 'node:timers/promises'
import { LOOPBACK } from '@/server/access/settings'
import { messageOf, UserError } from '@/server/common/control'
import { POLICY_HEADER, refusalOf, securityHeaders } from './guard'

export const HOST = LOOPBACK

/**
 * A large upload can take any time, and its headers have a minute. A connection outlasts a teacher's pause between
 * two grades, since a busy server takes new ones last.
 */
const LIMITS = { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 75_000 }

export interface ListenOptions {
  readonly host?: string
  /** The origin that the guard lets in beside loopback. Give one only to a listener that asks for a sign-in. */
  readonly publicUrl?: string | undefined
  readonly dev?: boolean
}

function listenFailure(error: NodeJS.ErrnoException, host: string, port: number): UserError {
  if (['EADDRNOTAVAIL', 'ENOTFOUND', 'EAI_AGAIN'].includes(error.code ?? ''))
    return new UserError(
      `${host} is not an address of this machine. Choose another with --host or PLEAT_HOST.`,
    )
  const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${messageOf(error)})`
  return new UserError(`Port ${port} ${cause}. Choose another with --port or PORT.`)
}

/** How long requests may wait for connections that keep coming. */
const MOST_ACCEPTING_MS = 50

/**
 * Node accepts one connection in each turn of its event loop (libuv 1.45 and later), and answers make a turn long. So
 * the last of fifty who connect at once would wait for the work of all the others. This holds requests back until a
 * turn brings no connection.
 */
function acceptingFirst(server: Server, listener: RequestListener): RequestListener {
  let connections = 0
  let accepting: Promise<void> | undefined
  async function acceptAll(): Promise<void> {
    const until = performance.now() + MOST_ACCEPTING_MS
    await breathe()
    for (let seen = 0; seen < connections && performance.now() < until; await breathe()) seen = connections
    accepting = undefined
  }
  server.on('connection', () => {
    connections++
    accepting ??= acceptAll()
  })
  return (request, response) =>
    void (accepting?.then(() => listener(request, response)) ?? listener(request, response))
}

/** Listens, on loopback by default, with the guard in front of the listener. Port 0 takes any free port. */
export async function listen(
  port: number,
  listener: RequestListener,
  { host = HOST, publicUrl, dev = false }: ListenOptions = {},
): Promise<{ server: Server; port: number }> {
  const server = createServer(LIMITS)
  const answer = acceptingFirst(server, listener)
  server.on('request', (request, response) => {
    const headers = securityHeaders(dev, publicUrl)
    response.setHeaders(headers)
    // Next looks here for the nonce to put on its inline scripts.
    request.headers[POLICY_HEADER] = headers.get(POLICY_HEADER)
    const refusal = refusalOf(request.headers, publicUrl, request.url)
    if (refusal === undefined) answer(request, response)
    else response.writeHead(403, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${refusal}\n`)
  })
  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) => reject(listenFailure(error, host, port))).listen(port, host, resolve)
  })
  return { server, port: (server.address() as AddressInfo).port }
}
