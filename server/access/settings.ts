import { isIP } from 'node:net'
import { UserError } from '@/server/common/control'

type Env = Readonly<Record<string, string | undefined>>

export const LOOPBACK = '127.0.0.1'
export const SHORTEST_SECRET = 32

export interface AccessOptions {
  readonly host?: string | undefined
  readonly publicUrl?: string | undefined
  readonly accounts?: boolean | undefined
  readonly allowHttp?: boolean | undefined
  readonly dev?: boolean | undefined
}

export interface OidcSettings {
  readonly issuer: string
  readonly clientId: string
  readonly clientSecret: string | undefined
  /** What the button calls the provider. */
  readonly name: string
}

export interface AccessSettings {
  /** The address to listen on. */
  readonly host: string
  /** The origin in people's browsers. */
  readonly publicUrl: string | undefined
  /** Whether the settings ask for accounts. A database that has some needs them in any case. */
  readonly accounts: boolean
  readonly trustedProxies: string[]
  readonly oidc: OidcSettings | undefined
}

/**
 * Judged by the host's spelling alone. Any other name could resolve to a network address, so it does not count as
 * loopback.
 */
export const isLoopback = (host: string): boolean =>
  /^(localhost|::1|\[::1\])$/i.test(host) || (isIP(host) === 4 && host.startsWith('127.'))

const isOn = (value = ''): boolean => /^(1|true|yes|on)$/i.test(value)

function webAddress(text: string, what: string, allowHttp: boolean): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    throw new UserError(
      `${what} must be an http or https address with no password or query, such as https://pleat.example.com.`,
    )
  if (url.protocol === 'http:' && !isLoopback(url.hostname) && !allowHttp) {
    throw new UserError(
      `${what} is ${url.origin}, so passwords and logs would cross the network in the clear. ` +
        'Use https, through a reverse proxy. On a network that is encrypted already, set PLEAT_ALLOW_HTTP=1.',
    )
  }
  return url
}

export function parsePublicUrl(text: string | undefined, allowHttp: boolean): string | undefined {
  if (!text) return undefined
  const url = webAddress(text, 'The public URL', allowHttp)
  if (url.pathname !== '/')
    throw new UserError(
      `The public URL cannot have a path. Serve Pleat at ${url.origin}, or give it a name of its own.`,
    )
  return url.origin
}

/** The server that a command sends a token to. */
export const parseServerUrl = (text: string, env: Env = process.env): string =>
  webAddress(text, 'The server', isOn(env.PLEAT_ALLOW_HTTP)).origin

function oidcIn(env: Env, allowHttp: boolean): OidcSettings | undefined {
  const { PLEAT_OIDC_ISSUER: issuer, PLEAT_OIDC_CLIENT_ID: clientId, PLEAT_OIDC_CLIENT_SECRET: secret } = env
  if (!issuer && !clientId && !secret) return undefined
  if (!issuer || !clientId) throw new UserError('OIDC needs both PLEAT_OIDC_ISSUER and PLEAT_OIDC_CLIENT_ID.')
  return {
    issuer: webAddress(issuer, 'PLEAT_OIDC_ISSUER', allowHttp).href.replace(/\/+$/, ''),
    clientId,
    clientSecret: secret || undefined,
    name: env.PLEAT_OIDC_NAME || 'single sign-on',
  }
}

function proxiesIn(list = ''): string[] {
  const proxies = list.split(/[\s,]+/).filter(Boolean)
  for (const proxy of proxies) {
    const [, address = '', bits = '0'] = /^([^/]+)(?:\/(\d+))?$/.exec(proxy) ?? []
    if (!isIP(address) || Number(bits) > (isIP(address) === 4 ? 32 : 128))
      throw new UserError(
        `PLEAT_TRUSTED_PROXIES holds "${proxy}", which is neither an address nor a range such as 10.0.0.0/8.`,
      )
  }
  return ['127.0.0.0/8', '::1', ...proxies]
}

/** Once accounts are on, the secret also signs sessions. */
export function checkSecret({ PLEAT_SECRET }: Env = process.env): void {
  if (PLEAT_SECRET && PLEAT_SECRET.length < SHORTEST_SECRET)
    throw new UserError(
      `With accounts, PLEAT_SECRET needs at least ${SHORTEST_SECRET} characters. Make one with \`openssl rand -hex 32\`.`,
    )
}

/** Refuses whatever would put the app on a network without sign-in, or send a password in the clear unasked. */
export function accessSettings(options: AccessOptions, env: Env = process.env): AccessSettings {
  const given = (options.host || LOOPBACK).replace(/^\[(.*)\]$/, '$1')
  const host = given.toLowerCase() === 'localhost' ? LOOPBACK : given
  const allowHttp = options.allowHttp ?? isOn(env.PLEAT_ALLOW_HTTP)
  const publicUrl = parsePublicUrl(options.publicUrl, allowHttp)
  if (!isLoopback(host) && options.dev) throw new UserError('The development server is for loopback only.')
  if (!isLoopback(host) && publicUrl === undefined) {
    throw new UserError(
      `Serving on ${host} requires accounts, and they need the address that people will open. ` +
        'Add --public-url https://NAME, or leave out --host to serve this machine only.',
    )
  }
  const accounts = publicUrl !== undefined || (options.accounts ?? isOn(env.PLEAT_ACCOUNTS))
  if (accounts) checkSecret(env)
  return {
    host,
    publicUrl,
    accounts,
    trustedProxies: proxiesIn(env.PLEAT_TRUSTED_PROXIES),
    oidc: oidcIn(env, allowHttp),
  }
}
