import { isUserError } from '@/server/engine/control'
import type { Rule } from '@/server/engine/roles'
import { describeFailure, isNotFound } from '@/server/store/failure'
import { demand, refusalStatus } from '@/server/store/rights'
import { servedStore } from '@/server/store/served'
import type { Store } from '@/server/store/store'
import { storeOfPerson } from './person'
import { storeFor } from './project'

export type Handler<Params = unknown> = (store: Store, request: Request, params: Params) => Promise<Response>

export interface Route<Params> {
  (request: Request, context: { params: Promise<Params> }): Promise<Response>
  readonly rule: Rule | undefined
}

export const statusOf = (error: unknown): number =>
  refusalStatus(error) ?? (isNotFound(error) ? 404 : isUserError(error) ? 400 : 500)

/**
 * Makes a handler into a Next route for those whom the rule lets in. With accounts on, one without a rule refuses
 * everybody. The store is in the project of `?project=`, or else of what the path's `[id]` names.
 * A failure is answered with `{ error }`, and never with a stack.
 */
export function route<Params>(handler: Handler<Params>, rule?: Rule): Route<Params> {
  const answer = async (request: Request, context: { params: Promise<Params> }): Promise<Response> => {
    try {
      const params = await context.params
      const sender = await storeOfPerson(servedStore(), request)
      if (rule !== 'anyone') demand(sender, 'member')
      const store = await storeFor(sender, request, (params as { id?: string } | undefined)?.id)
      demand(store, rule)
      return await handler(store, request, params)
    } catch (error) {
      return Response.json({ error: describeFailure(error) }, { status: statusOf(error) })
    }
  }
  return Object.assign(answer, { rule })
}
