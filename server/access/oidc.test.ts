import { generateKeyPairSync } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import Provider from 'oidc-provider'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Browser } from '@/server/api/testing/browser'
import { emailOf, secretIn, team } from '@/server/api/testing/team'

/** A real provider, whose sign-in form takes any login. Its address is that of the login before any `+`. */
async function withProvider(startsUp = true) {
  // It warns of each default that a test has no need to change, and the auth library logs each refusal.
  for (const level of ['info', 'warn', 'error'] as const)
    vi.spyOn(console, level).mockImplementation(() => {})
  const state = { isUp: startsUp }
  let answer: RequestListener
  const server = createServer((request, response) =>
    state.isUp ? answer(request, response) : response.writeHead(503).end(),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const people = await team(undefined, { accounts: true }, async (url) => {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
    answer = new Provider(issuer, {
      clients: [
        {
          client_id: 'pleat',
          client_secret: 'a client secret',
          redirect_uris: [`${url}/api/auth/callback/oidc`],
        },
      ],
      jwks: { keys: [privateKey.export({ format: 'jwk' })] },
      pkce: { required: () => true },
      claims: { email: ['email', 'email_verified'], profile: ['name'] },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({
          sub,
          name: sub.split('+').at(-1),
          email: emailOf(sub.split('+')[0]!),
          email_verified: true,
        }),
      }),
    }).callback()
    return {
      PLEAT_OIDC_ISSUER: issuer,
      PLEAT_OIDC_CLIENT_ID: 'pleat',
      PLEAT_OIDC_CLIENT_SECRET: 'a client secret',
    }
  })

  /** Fills in the provider's two forms, and gives the address that it sends the browser back to. */
  async function logIn(address: string, login: string) {
    const browser = new Browser(issuer)
    const forms = [{ prompt: 'login', login, password: 'any' }, { prompt: 'consent' }] as Record<
      string,
      string
    >[]
    while (!address.startsWith(people.url)) {
      const init = address.includes('/interaction/')
        ? { method: 'POST', body: new URLSearchParams(forms.shift()) }
        : {}
      address = (await browser.fetch(address, init)).headers.get('location')!
    }
    return address
  }
  /** Gives the page at which the trip ends. */
  async function trip(browser: Browser, login: string, body: object = {}, route = 'oidc') {
    const { url } = await browser.auth(route, body)
    return (await browser.fetch(await logIn(url, login))).headers.get('location')
  }
  return { ...people, state, logIn, trip, fresh: () => new Browser(people.url) }
}

it('lets in those who are invited, and nobody else whom the provider knows', async () => {
  const { store, owner, trip, fresh, logIn } = await withProvider()
  const invite = async (email?: string) => ({
    secret: secretIn(await owner.api.access.invite.mutate({ role: 'teacher', email })),
  })
  const browser = fresh()
  expect(await trip(browser, 'guest')).toMatch(/^\/sign-in\?next=%2F&error=not_invited/)
  const link = await invite(emailOf('guest'))
  expect(await trip(browser, 'another', link)).toMatch(/^\/join\?error=invitation_unusable/)
  expect([await browser.name(), await store.db.user.count()]).toEqual([undefined, 1])

  expect(await trip(browser, 'guest', link)).toBe('/')
  expect([await browser.name(), await browser.api.access.role.query()]).toEqual(['guest', 'teacher'])
  expect((await fresh().auth('oidc', link)).status).toBe(404)
  const again = fresh()
  expect(await trip(again, 'guest', { next: '/queues?state=open' })).toBe('/queues?state=open')
  expect(await again.name()).toBe('guest')
  expect(await store.db.account.findMany({ where: { providerId: 'oidc' } })).toMatchObject([
    { accountId: 'guest', accessToken: null, idToken: null },
  ])

  const namesake = fresh()
  await trip(namesake, 'second+guest', await invite())
  expect(await namesake.name()).toBe('guest (2)')

  // A callback works only in the browser that set out.
  const victim = fresh()
  await victim.fetch(await logIn((await fresh().auth('oidc')).url, 'guest'))
  expect(await victim.name()).toBeUndefined()
  for (const next of ['//example.com', '/\\example.com', '/\t/example.com', 'https://example.com'])
    expect((await victim.auth('oidc', { next })).status).toBe(400)

  const { id: account } = await store.db.user.findUniqueOrThrow({ where: { email: emailOf('guest') } })
  await owner.api.access.changeAccount.mutate({ account, disabled: true })
  expect(await trip(fresh(), 'guest')).toMatch(/error=account_disabled/)
})

it('joins a login to an account only when its holder asks, and outlasts a provider that was down', async () => {
  const { owner, trip, fresh, state } = await withProvider(false)
  expect((await owner.auth('link-oidc')).error).toMatch(/OIDC provider at .* does not answer/)
  state.isUp = true
  const browser = fresh()
  expect(await trip(browser, 'first admin')).toMatch(/error=account_not_linked/)
  expect(await browser.name()).toBeUndefined()

  expect(await trip(owner, 'staff-17', {}, 'link-oidc')).toBe('/access')
  await trip(browser, 'staff-17')
  expect(await browser.name()).toBe('first admin')
})
