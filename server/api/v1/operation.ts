import { z } from 'zod'
import type { Rule } from '@/server/access/shared/roles'
import { checked } from '@/server/common/checked'
import { isUserError, UserError } from '@/server/common/control'
import type { Store } from '@/server/store/store'
import { senderIn, servedAside } from '../aside/served'
import type { Slowness } from '../aside/slowness'
import { route, type Handler, type Route } from '../http/route'

/** The `{names}` of a path. Of these, only `id` says which project a request is in. */
type Params = Readonly<Record<string, string> & { id: string }>

export interface ApiCall<Query> {
  readonly store: Store
  readonly request: Request
  readonly params: Params
  readonly query: Query
}

interface Described<Query> {
  readonly method: 'GET' | 'POST'
  /** Under /api/v1, as OpenAPI writes it. */
  readonly path: string
  readonly rule: Rule
  /** A request that it picks out is answered off the web thread. */
  readonly slow?: Slowness
  readonly summary: string
  readonly query?: z.ZodType<Query> & z.ZodObject
  /** The schema of what is sent, by its media type. */
  readonly body?: Readonly<Record<string, z.ZodType>>
}

/** One route of the API for scripts. The OpenAPI document is made from the same fields that serve it. */
export interface Operation extends Described<unknown> {
  readonly name: string
  readonly answer: z.ZodType | { readonly mediaTypes: readonly string[] }
  /** Answers in the calling thread, for a sender who has been let in. */
  readonly handle: Handler<object>
  readonly route: Route<object>
}

/** A parameter that is given once or several times. */
export const repeatable = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>[] | undefined> =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(schema)).optional()

/** An unknown name is refused, since a misspelt filter would otherwise pass every run. */
function queryOf<Query>({ query }: Described<Query>, request: Request): Query {
  const { searchParams } = new URL(request.url)
  const given = [...new Set(searchParams.keys())]
    .filter((name) => name !== 'project')
    .map((name) => [name, searchParams.getAll(name)] as const)
    .map(([name, values]) => [name, values.length > 1 ? values : values[0]])
  return checked((query ?? z.object({})).strict(), Object.fromEntries(given)) as Query
}

export async function bodyOf<Body>(request: Request, schema: z.ZodType<Body>): Promise<Body> {
  const body: unknown = await request.json().catch((error: unknown) => {
    if (isUserError(error)) throw error
    throw new UserError('The body is not JSON. Send an object, as /api/v1/openapi.json describes it.')
  })
  return checked(schema, body)
}

/** An operation that answers with a file. */
export function download<Query>(
  name: string,
  described: Described<Query> & { readonly mediaTypes: readonly string[] },
  send: (call: ApiCall<Query>) => Promise<Response>,
): Operation {
  const { mediaTypes, ...fields } = described
  const handle: Handler<object> = async (store, request, params) =>
    send({ store, request, params: params as Params, query: queryOf(described, request) })
  const dispatch: Handler<object> = async (store, request, params) => {
    const aside = servedAside()
    if (!aside || !(await described.slow?.(store, { ...params }))) return handle(store, request, params)
    const sent = { url: request.url, body: request.body && (await request.text()), params: { ...params } }
    const { body, ...init } = await aside.operation({ sender: senderIn(store), name, ...sent })
    return new Response(body, init)
  }
  return { ...fields, name, answer: { mediaTypes }, handle, route: route(dispatch, described.rule) }
}

/** An operation that answers with JSON. Only the fields that its schema names are sent. */
export function json<Query, Answer>(
  name: string,
  described: Described<Query> & { readonly answer: z.ZodType<Answer> },
  handle: (call: ApiCall<Query>) => Promise<Answer>,
): Operation {
  const { answer } = described
  const send = async (call: ApiCall<Query>): Promise<Response> =>
    Response.json(answer.parse(await handle(call)))
  return { ...download(name, { ...described, mediaTypes: [] }, send), answer }
}
