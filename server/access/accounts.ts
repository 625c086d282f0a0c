import { hash as digest } from 'node:crypto'
import { getIP, isAPIError } from 'better-auth/api'
import { hashPassword } from 'better-auth/crypto'
import { LRUCache } from 'lru-cache'
import { UserError } from '@/server/common/control'
import { Refused, TooManyAttempts } from '@/server/store/rights'
import type { Store } from '@/server/store/store'
import { createAuth, type Auth } from './auth'
import type { AccessSettings } from './settings'
import { asSession, asStranger, getAccount, OIDC } from './store/accounts'
import {
  countAttempt,
  forAddress,
  forEmail,
  forgetAttempts,
  refundAttempt,
  type Counter,
} from './store/attempts'
import { asToken } from './store/tokens'

/** Where a browser goes after the provider. Each is a path of this server. */
export interface OidcTrip {
  readonly next: string
  readonly onError: string
  /** The id of the invitation that lets a new account be made. */
  readonly invitation?: string | undefined
}

const codeOf = (error: unknown): string | undefined => (isAPIError(error) ? error.body?.code : undefined)

/** A server's accounts. Methods that sign in or out answer with the headers that set the cookie. */
export class Accounts {
  readonly #auth: Auth
  /** By a digest of the cookies. The library's check of them takes longer than most requests. */
  readonly #sessions = new LRUCache<string, string>({ max: 5000 })
  readonly stranger: Store

  /** `origin` is the address that people open. */
  constructor(
    store: Store,
    readonly origin: string,
    readonly settings: AccessSettings,
  ) {
    this.stranger = asStranger(store)
    this.#auth = createAuth(store, origin, settings)
  }

  readonly hashPassword = hashPassword

  /** The store of whoever sent these headers: a token's, a session's, or a stranger's. It asks the database each time. */
  async identify(headers: Headers): Promise<Store> {
    const token = /^Bearer +(pleat_\S+)$/i.exec(headers.get('Authorization') ?? '')?.[1]
    if (token !== undefined) return asToken(this.stranger, token)
    const session = await this.#sessionOf(headers)
    const sender = session === undefined ? this.stranger : await asSession(this.stranger, session)
    // A page names the account that it was loaded for. Its writes must not go under one that has signed in since.
    return sender.actor.id === (headers.get('X-Pleat-Account') ?? sender.actor.id) ? sender : this.stranger
  }

  /** The id of the session that the cookies name, which may have ended since the library first checked them. */
  async #sessionOf(headers: Headers): Promise<string | undefined> {
    const cookies = headers.get('Cookie')
    if (cookies === null) return undefined
    const key = digest('sha256', cookies)
    const id =
      this.#sessions.get(key) ??
      (await this.#auth.api.getSession({ headers, query: { disableRefresh: true } }))?.session.id
    this.#sessions.set(key, id)
    return id
  }

  /** Lengthens a session that is over a day old. */
  async renew(headers: Headers): Promise<Headers> {
    return (await this.#auth.api.getSession({ headers, returnHeaders: true })).headers
  }

  /** Signs in with a password that was just set, without counting it against the limit on attempts. */
  async startSession(headers: Headers, body: { email: string; password: string }): Promise<Headers> {
    return (await this.#auth.api.signInEmail({ headers, body, returnHeaders: true })).headers
  }

  signIn(headers: Headers, body: { email: string; password: string }): Promise<Headers> {
    return this.#guess(headers, body.email, () => this.startSession(headers, body))
  }

  async signOut(headers: Headers): Promise<Headers> {
    return (await this.#auth.api.signOut({ headers, returnHeaders: true })).headers
  }

  /** Ends the account's other sessions. */
  async changePassword(
    sender: Store,
    headers: Headers,
    currentPassword: string,
    newPassword: string,
  ): Promise<Headers> {
    const { email, hasPassword } = await getAccount(sender, sender.actor.id)
    if (!hasPassword)
      throw new UserError('This account has no password. An owner can make a link that sets one.')
    const body = { currentPassword, newPassword, revokeOtherSessions: true }
    return this.#guess(
      headers,
      email,
      async () => (await this.#auth.api.changePassword({ headers, body, returnHeaders: true })).headers,
    )
  }

  /** The provider's address to go to: to sign in, or to link the provider to the account that is signed in. */
  async startOidc(
    headers: Headers,
    purpose: 'sign-in' | 'link',
    trip: OidcTrip,
  ): Promise<{ url: string; headers: Headers }> {
    const { oidc } = this.settings
    if (!oidc) throw new UserError('This server has no OIDC provider.')
    // Each sign-in that is started keeps a row until it ends or expires, so their number is limited by address.
    await this.#count([forAddress(`oidc ${this.#addressOf(headers)}`)])
    const { next, onError, invitation } = trip
    const body = { provider: OIDC, callbackURL: next, errorCallbackURL: onError, disableRedirect: true }
    const started = await (
      purpose === 'link'
        ? this.#auth.api.linkSocialAccount({ headers, body, returnHeaders: true })
        : this.#auth.api.signInSocial({
            headers,
            body: { ...body, newUserCallbackURL: '/', additionalData: { invitation } },
            returnHeaders: true,
          })
    ).catch((error: unknown) => {
      throw codeOf(error) === 'PROVIDER_NOT_FOUND'
        ? new UserError(`The OIDC provider at ${oidc.issuer} does not answer. Try again.`)
        : error
    })
    return { url: started.response.url ?? '', headers: started.headers }
  }

  finishOidc(request: Request): Promise<Response> {
    return this.#auth.handler(request)
  }

  /**
   * The client's network address. X-Forwarded-For must end with the peer's own; earlier entries count only from a
   * trusted proxy.
   */
  #addressOf(headers: Headers): string {
    return (
      getIP(headers, this.#auth.options) ?? headers.get('X-Forwarded-For')?.split(',').at(-1)?.trim() ?? ''
    )
  }

  async #count(counters: readonly Counter[]): Promise<void> {
    const until = await countAttempt(this.stranger, counters)
    if (until) throw new TooManyAttempts(Math.max(1, Math.ceil((until.getTime() - Date.now()) / 1000)))
  }

  /** Tries a password, within the limits. The refusal is the same whether or not the account exists. */
  async #guess<T>(headers: Headers, email: string, attempt: () => Promise<T>): Promise<T> {
    const [address, account] = [forAddress(this.#addressOf(headers)), forEmail(email)]
    await this.#count([address, account])
    const result = await attempt().catch((error: unknown) => {
      const code = codeOf(error)
      if (code === 'account_disabled')
        throw new Refused('This account is disabled. Ask an owner of this server.')
      if (code === 'INVALID_PASSWORD') throw new Refused('The current password is wrong.')
      throw code === 'INVALID_EMAIL_OR_PASSWORD'
        ? new Refused('The email address or the password is wrong.', 401)
        : error
    })
    await refundAttempt(this.stranger, address)
    await forgetAttempts(this.stranger, account)
    return result
  }
}
