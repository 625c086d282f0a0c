import type { ServerResponse } from 'node:http'
import { servedAccounts } from '@/server/access/served'
import type { Rule } from '@/server/access/shared/roles'
import { isUserError } from '@/server/common/control'
import { describeFailure, isNotFound } from '@/server/store/failure'
import { demand, refusalStatus, type TooManyAttempts } from '@/server/store/rights'
import { servedStore } from '@/server/store/served'
import type { Store } from '@/server/store/store'
import { BodyTooLarge, withBodyLimit } from './body'
import { storeOfPerson } from './person'
import { storeFor } from './project'
import { whileEntitled } from './streams'

export type Handler<Params = unknown> = (store: Store, request: Request, params: Params) => Promise<Response>

export interface Route<Params> {
  (request: Request, context: { params: Promise<Params> }): Promise<Response>
  readonly rule: Rule | undefined
}

export const statusOf = (error: unknown): number =>
  refusalStatus(error) ??
  (error instanceof BodyTooLarge ? 413 : isNotFound(error) ? 404 : isUserError(error) ? 400 : 500)

/** `{ error }`, and never a stack. */
export function failureResponse(error: unknown): Response {
  const status = statusOf(error)
  const headers = new Headers(status === 401 ? { 'WWW-Authenticate': 'Bearer' } : {})
  if (status === 429) headers.set('Retry-After', String((error as TooManyAttempts).seconds))
  return Response.json({ error: describeFailure(error) }, { status, headers })
}

/** With accounts on, the name in the browser's cookie is ignored. */
const senderOf = (request: Request): Promise<Store> =>
  servedAccounts()?.identify(request.headers) ?? storeOfPerson(servedStore(), request)

/**
 * Makes a handler into a Next route for those whom the rule lets in. With accounts on, one without a rule refuses
 * everybody. The store is in the project of `?project=`, or else of what the path's `[id]` names.
 */
export function route<Params>(handler: Handler<Params>, rule?: Rule): Route<Params> {
  const answer = async (request: Request, context: { params: Promise<Params> }): Promise<Response> => {
    try {
      const params = await context.params
      const sender = await senderOf(request)
      if (rule !== 'anyone') demand(sender, 'member')
      const store = await storeFor(sender, request, (params as { id?: string } | undefined)?.id)
      demand(store, rule)
      const response = await handler(store, withBodyLimit(request), params)
      return store.rights
        ? whileEntitled(response, store.rights, async () => (await senderOf(request)).rights)
        : response
    } catch (error) {
      return failureResponse(error)
    }
  }
  return Object.assign(answer, { rule })
}

/** For what Pleat's own server answers in front of the routes. */
export function sendFailure(response: ServerResponse, error: unknown): void {
  response
    .writeHead(statusOf(error), { 'Content-Type': 'application/json' })
    .end(JSON.stringify({ error: describeFailure(error) }))
}
