import { createTRPCClient, httpLink } from '@trpc/client'
import type { AppRouter } from '../root'

/** Keeps cookies, or sends a token. It follows no redirect by itself. */
export class Browser {
  readonly cookies = new Map<string, string>()
  readonly api

  constructor(
    readonly url: string,
    readonly headers: Record<string, string> = {},
  ) {
    const link = httpLink({
      url: `${url}/api/trpc`,
      fetch: (input, init) => this.fetch(String(input), init as RequestInit),
    })
    this.api = createTRPCClient<AppRouter>({ links: [link] })
  }

  async fetch(path: string, init: RequestInit = {}) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ')
    const headers = {
      ...(cookie && { cookie }),
      ...this.headers,
      ...(init.headers as Record<string, string>),
    }
    const response = await fetch(new URL(path, this.url), { ...init, headers, redirect: 'manual' })
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!
      if (value) this.cookies.set(name!, value)
      else this.cookies.delete(name!)
    }
    return response
  }

  /** Posts to a route under /api/auth/, and gives the answer's fields with its status. */
  async auth(route: string, body: object = {}, headers: Record<string, string> = {}) {
    const init = {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json', ...headers },
    }
    const response = await this.fetch(`/api/auth/${route}`, init)
    return {
      ...(await response.json()),
      status: response.status,
      retryAfter: response.headers.get('retry-after'),
    }
  }

  /** The name that its work goes under, or undefined if the server does not know it. */
  name() {
    return this.api.grades.author.query().catch((error) => {
      if (error.data?.code !== 'UNAUTHORIZED') throw error
      return undefined
    })
  }
}
