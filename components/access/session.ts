import { noteWrite } from '@/components/shell/write-once'

export const SIGNED_OUT = 'pleat signed out'

/** The id of the account that this page was loaded for. */
export const pageAccount = (): string | undefined => document.documentElement.dataset.account

let signIns = 0

/** A write says whose page sent it, so it is refused if another account has signed in from another tab since. */
export async function fetchAsAccount(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const account = init?.method === 'POST' ? pageAccount() : undefined
  const headers = new Headers(init?.headers)
  if (account) headers.set('X-Pleat-Account', account)
  const signInsBefore = signIns
  const response = await fetch(input, { ...init, headers })
  // A request that left before the latest sign-in says nothing about the new session.
  if (response.status === 401 && signIns === signInsBefore) window.dispatchEvent(new Event(SIGNED_OUT))
  return response
}

/** Calls a route under /api/auth/, and throws the reason for a refusal. */
export async function askAuth<Answer = unknown>(route: string, body: object = {}): Promise<Answer> {
  const init = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) }
  noteWrite()
  const response = await fetch(`/api/auth/${route}`, init).catch(() => {
    throw new Error('Pleat’s server does not answer. Check that it is still running.')
  })
  const text = await response.text()
  const isJson = response.headers.get('Content-Type')?.startsWith('application/json')
  if (response.ok && isJson) return JSON.parse(text) as Answer
  throw new Error(
    isJson
      ? (JSON.parse(text) as { error: string }).error
      : `The server answered with HTTP ${response.status}.`,
  )
}

export async function signIn(fields: Record<string, string>): Promise<void> {
  await askAuth('sign-in', fields)
  signIns++
}

/** Leaves for the OIDC provider. */
export async function startOidc(route: 'oidc' | 'link-oidc', body: object = {}): Promise<void> {
  location.assign((await askAuth<{ url: string }>(route, body)).url)
}

/** Loads the page anew, which drops all that was fetched. */
export async function signOut(then = '/sign-in'): Promise<void> {
  await askAuth('sign-out')
  location.assign(then)
}

/** Never another site, whatever a link asked for. */
export function ownAddress(next: string | null): string {
  const url = URL.canParse(next ?? '/', location.origin) ? new URL(next ?? '/', location.origin) : undefined
  return url?.origin === location.origin ? url.href.slice(url.origin.length).replace(/^\/+/, '/') : '/'
}
