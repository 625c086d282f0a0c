import { initTRPC, TRPCError } from '@trpc/server'
import { z } from 'zod'
import type { Rule } from '@/server/access/shared/roles'
import { isUserError, UserError } from '@/server/common/control'
import { describeFailure } from '@/server/store/failure'
import { inProject, storeHolding } from '@/server/store/projects'
import { demand, refusalStatus } from '@/server/store/rights'
import type { Store } from '@/server/store/store'
import { senderIn, servedAside } from './aside/served'
import type { Slowness } from './aside/slowness'

interface TrpcContext {
  readonly store: Store
}

export function messageFor(error: TRPCError): string {
  if (error.cause instanceof z.ZodError) return z.prettifyError(error.cause)
  return error.code === 'INTERNAL_SERVER_ERROR' ? describeFailure(error.cause ?? error) : error.message
}

/** Prints an error that is Pleat's own fault. */
export function reportFault(error: TRPCError, path: string | undefined): void {
  if (error.code === 'INTERNAL_SERVER_ERROR' && !isUserError(error.cause))
    console.error(`${path}:`, error.cause ?? error)
}

const t = initTRPC
  .context<TrpcContext>()
  .meta<{ rule: Rule; slow?: Slowness | undefined }>()
  .create({
    isDev: false, // Otherwise tRPC sends stacks.
    errorFormatter: ({ shape, error }) => ({ ...shape, message: messageFor(error) }),
    sse: { ping: { enabled: true, intervalMs: 15_000 } },
  })

export const router = t.router

const named = z.string().optional().catch(undefined)
const position = z.int32().optional().catch(undefined)
const filter = z.object({ q: named }).optional().catch(undefined)
const subject = z.object({ project: named, id: named, parent: named, position, filter }).catch({})

/**
 * The store of the project that an input names, or that holds the run, the branch or the job that it names.
 * If it names both, the rule must hold in both, or a role in one project would count in another.
 */
async function admit(store: Store, rule: Rule | undefined, input: unknown): Promise<Store> {
  const { project, parent, id = parent } = subject.parse(input)
  const holder = id === undefined ? store : await storeHolding(store, id)
  if (holder !== store) demand(holder, rule)
  const chosen = project === undefined ? holder : await inProject(store, project)
  demand(chosen, rule)
  return chosen
}

const CODES = { 401: 'UNAUTHORIZED', 403: 'FORBIDDEN', 429: 'TOO_MANY_REQUESTS', 400: 'BAD_REQUEST' } as const

/**
 * A `UserError` becomes a BAD_REQUEST with its message, so a procedure catches nothing.
 * It has no rule, so with accounts on it refuses everybody: start from `allow`.
 */
export const procedure = t.procedure
  .use(async ({ next }) => {
    const result = await next()
    const cause = result.ok ? undefined : result.error.cause
    if (result.ok || result.error.code !== 'INTERNAL_SERVER_ERROR' || !isUserError(cause)) return result
    throw new TRPCError({ code: CODES[refusalStatus(cause) ?? 400], message: cause.message, cause })
  })
  .use(async ({ ctx, meta, getRawInput, next }) => {
    if (meta?.rule !== 'anyone') demand(ctx.store, 'member')
    return next({ ctx: { store: await admit(ctx.store, meta?.rule, await getRawInput()) } })
  })
  .use(async ({ ctx: { store }, meta, path, getRawInput, next }) => {
    const [aside, input] = [servedAside(), await getRawInput()]
    const slowness = aside && (await meta?.slow?.(store, subject.parse(input)))
    if (!slowness) return next()
    const task = { sender: senderIn(store), path, input }
    const answer = await (slowness === 'briefly' ? aside.pageQuery(task) : aside.procedure(task))
    // A thread that cannot start leaves the next request in place too.
    if (!answer) return next().finally(() => void aside.startPageThread(task.sender).catch(console.error))
    if ('data' in answer) return { ok: true, data: answer.data } as Awaited<ReturnType<typeof next>>
    throw new TRPCError({ ...answer.failure, cause: new UserError(answer.failure.message) })
  })

/**
 * A procedure for those whom the rule lets in, which is checked in the project of its `project` or its `id`.
 * A request that `slow` picks out is answered off the web thread.
 */
export const allow = (rule: Rule, slow?: Slowness): typeof procedure => procedure.meta({ rule, slow })

export const idSchema = z.string().min(1).max(200)
/** Puts a procedure in another project than its request's, by id or by name. */
export const scope = z.object({ project: idSchema.optional() })
export const byId = z.object({ id: idSchema })
