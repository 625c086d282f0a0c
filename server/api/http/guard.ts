import { randomBytes } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i

function hostRefusal(
  { host = '', authorization }: IncomingHttpHeaders,
  publicUrl?: string,
  path?: string,
): string | undefined {
  if (LOOPBACK.test(host)) return undefined
  if (publicUrl === undefined) return 'Pleat answers only to localhost and 127.0.0.1.'
  // A probe or an exporter inside a cluster knows the server by another name, and neither has a cookie to abuse.
  if (path === '/api/health' || /^Bearer /i.test(authorization ?? '')) return undefined
  const asked = `${new URL(publicUrl).protocol}//${host}`
  return URL.canParse(asked) && new URL(asked).origin === publicUrl
    ? undefined
    : `Pleat answers at ${publicUrl}.`
}

/**
 * Why a request may not be served, if it may not. This is what keeps a web page from reaching the app: by a name
 * of its own that resolves here (Host), or by a request across sites (Origin). On loopback, any port will do in
 * Host, so that a tunnel works.
 */
export function refusalOf(
  headers: IncomingHttpHeaders,
  publicUrl?: string,
  path?: string,
): string | undefined {
  const { host = '', origin } = headers
  const own = [publicUrl, LOOPBACK.test(host) && `http://${host.toLowerCase()}`]
  const foreignOrigin = origin !== undefined && !own.includes(origin.toLowerCase())
  // Browsers send no Origin for an image or a script. A link from another site may still open a page.
  const embedded = headers['sec-fetch-site']?.endsWith('-site') && headers['sec-fetch-mode'] !== 'navigate'
  return (
    hostRefusal(headers, publicUrl, path) ??
    (foreignOrigin || embedded ? 'Pleat does not answer requests from other sites.' : undefined)
  )
}

export const POLICY_HEADER = 'content-security-policy'

/**
 * For one response. Nothing may come from another origin, and an inline script runs only with this response's nonce.
 * Monaco needs inline styles and workers.
 */
export function securityHeaders(dev: boolean, publicUrl?: string): Map<string, string> {
  const policy = [
    "default-src 'self'",
    `script-src 'self' 'nonce-${randomBytes(16).toString('hex')}'${dev ? " 'unsafe-eval'" : ''}`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "font-src 'self' data:",
    "worker-src 'self' blob:",
    "object-src 'none'",
    "base-uri 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ]
  const headers = new Map([
    [POLICY_HEADER, policy.join('; ')],
    ['X-Content-Type-Options', 'nosniff'],
    ['Referrer-Policy', 'same-origin'],
  ])
  return publicUrl?.startsWith('https:')
    ? headers.set('Strict-Transport-Security', 'max-age=31536000')
    : headers
}
