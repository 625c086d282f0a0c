import { request, type IncomingMessage } from 'node:http'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { Browser } from '@/server/api/testing/browser'
import { emailOf, PASSWORD, secretIn, serving, team } from '@/server/api/testing/team'
import { insertJob } from '@/server/store/jobs'
import { storeSketch } from '@/server/runs/testing/runs'
import { testStore } from '@/server/store/testing/test-store'
import { setupLink } from './links'

const OWNER = { email: emailOf('first admin'), password: PASSWORD }
const newcomer = (name: string) => ({ name, email: emailOf(name), password: PASSWORD })
const HOUR_MS = 3_600_000

function later(milliseconds: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + milliseconds })
  onTestFinished(() => void vi.useRealTimers())
}

describe('the first admin', () => {
  it('is whoever has the printed link, and only one of two who race', async () => {
    const store = await testStore()
    const { url } = await serving(store)
    const stranger = new Browser(url)
    expect(await stranger.auth('join', { secret: '', ...newcomer('stranger') })).toMatchObject({
      status: 404,
    })
    for (const route of ['sign-up/email', 'get-session', 'sign-in/email', 'constructor'])
      expect((await stranger.auth(route, newcomer('stranger'))).status).toBe(404)

    const links = [await setupLink(store, url), await setupLink(store, url)]
    const answers = await Promise.all(
      links.map((link, index) =>
        new Browser(url).auth('join', { secret: secretIn(link), ...newcomer(`admin ${index}`) }),
      ),
    )
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 404])
    expect(await store.db.user.findMany({ where: { email: { not: null } } })).toMatchObject([
      { id: 'local', owner: true },
    ])
  })

  it('closes a server that began without, and makes a later plain start ask for a sign-in', async () => {
    const store = await testStore()
    const open = await serving(store, {})
    expect(open.hasSignIn).toBe(false)
    await team(store)
    const refusal = await fetch(`${open.url}/api/v1/runs`)
    expect([refusal.status, await refusal.text()]).toEqual([503, expect.stringContaining('now has accounts')])
    const { url } = await serving(store, {})
    const browser = new Browser(url)
    browser.cookies.set('pleat-name', 'first%20admin')
    expect(await browser.name()).toBeUndefined()
    await browser.auth('sign-in', OWNER)
    browser.cookies.set('pleat-name', 'another')
    expect(await browser.name()).toBe('first admin')
    expect(await store.db.user.count()).toBe(1)
  })
})

describe('a password', () => {
  it('signs in and out, and a change or a reset ends the other sessions', async () => {
    const { url, owner, member, store } = await team()
    const teacher = await member('teacher', 'teacher')
    const [email, second] = [emailOf('teacher'), new Browser(url)]
    const wrong = await second.auth('sign-in', { email, password: 'not the password' })
    expect(wrong).toMatchObject({ status: 401, error: 'The email address or the password is wrong.' })
    expect(await second.auth('sign-in', { email: emailOf('nobody'), password: PASSWORD })).toEqual(wrong)
    await second.auth('sign-in', { email: ` ${email.toUpperCase()}`, password: PASSWORD })
    expect(await second.name()).toBe('teacher')

    expect(await teacher.auth('password', { current: PASSWORD, password: 'short' })).toMatchObject({
      status: 400,
      error: 'A password has at least 10 characters.',
    })
    expect(
      (await teacher.auth('password', { current: 'a guess', password: 'a second password' })).status,
    ).toBe(403)
    await teacher.auth('password', { current: PASSWORD, password: 'a second password' })
    expect([await teacher.name(), await second.name()]).toEqual(['teacher', undefined])

    const { id: account } = await store.db.user.findUniqueOrThrow({ where: { email } })
    const [stale, link] = [
      await owner.api.access.resetLink.mutate({ account }),
      await owner.api.access.resetLink.mutate({ account }),
    ]
    const reset = (from: { link: string }) =>
      second.auth('reset', { secret: secretIn(from), password: 'a third password' })
    expect((await second.auth('join', { secret: secretIn(link), ...newcomer('teacher') })).status).toBe(400)
    expect([(await reset(stale)).status, (await reset(link)).status, (await reset(link)).status]).toEqual([
      404, 200, 404,
    ])
    expect([await teacher.name(), await second.name()]).toEqual([undefined, 'teacher'])

    const stolen = new Browser(url, { cookie: [...second.cookies].map((pair) => pair.join('=')).join() })
    expect(await stolen.name()).toBe('teacher')
    await second.auth('sign-out')
    expect(await stolen.name()).toBeUndefined()
  })

  it('can be tried 10 times in 15 minutes, over all web processes and however many at once', async () => {
    const { store, url } = await team()
    const servers = [url, (await serving(store)).url].map((each) => new Browser(each))
    const guess = (index: number, password = `guess number ${index}`) =>
      servers[index % 2]!.auth('sign-in', { ...OWNER, password }, { 'x-forwarded-for': `192.0.2.${index}` })
    const statuses = (await Promise.all(Array.from({ length: 14 }, (_, index) => guess(index)))).map(
      ({ status }) => status,
    )
    expect(statuses.sort()).toEqual([...Array(10).fill(401), ...Array(4).fill(429)])
    const refused = await guess(0, PASSWORD)
    expect(refused).toMatchObject({ status: 429, error: 'Too many attempts. Try again in 15 minutes.' })
    expect(Number(refused.retryAfter)).toBeGreaterThan(800)
    later(HOUR_MS / 4)
    expect((await guess(1, PASSWORD)).status).toBe(200)
  })

  it('can be tried 100 times from one address, whatever the client says that it is', async () => {
    const { store, stranger } = await team()
    const from = (chain: string, name: string) =>
      stranger.auth('sign-in', { email: emailOf(name), password: PASSWORD }, { 'x-forwarded-for': chain })
    await from('192.0.2.1', 'nobody')
    await store.db.attempt.updateMany({ data: { count: 99 } })
    // Signing in to one's own account neither counts nor clears the count.
    expect((await from('192.0.2.1', 'first admin')).status).toBe(200)
    expect((await from('198.51.100.7, 192.0.2.1', 'one')).status).toBe(401)
    expect((await from('198.51.100.8, 192.0.2.1', 'two')).status).toBe(429)
    expect((await from('192.0.2.2', 'two')).status).toBe(401)
  })
})

describe('an invitation', () => {
  it('works once, for its address, until it expires, and a refusal does not spend it', async () => {
    const { owner, stranger, url } = await team()
    const secret = secretIn(await owner.api.access.invite.mutate({ role: 'viewer', email: emailOf('guest') }))
    const join = (fields: object) => stranger.auth('join', { secret, ...newcomer('guest'), ...fields })
    expect(await stranger.auth('invitation', { secret })).toMatchObject({
      kind: 'join',
      role: 'viewer',
      project: 'Default',
      authors: [],
    })
    expect((await join({ email: emailOf('other') })).error).toBe(
      'This link is for guest@example.com, and not for other@example.com.',
    )
    expect((await join({ name: 'FIRST  admin' })).error).toMatch(/Another account is named/)
    expect((await stranger.auth('reset', { secret, password: PASSWORD })).status).toBe(400)
    expect([(await join({})).status, (await join({})).status]).toEqual([200, 404])
    expect(await stranger.api.access.role.query()).toBe('viewer')

    const open = secretIn(await owner.api.access.invite.mutate({ role: 'admin' }))
    const takeover = await new Browser(url).auth('join', {
      secret: open,
      ...newcomer('thief'),
      email: OWNER.email,
    })
    expect(takeover.error).toMatch(/has an account already/)
    later(7 * 24 * HOUR_MS)
    expect((await stranger.auth('accept', { secret: open })).status).toBe(404)
  })

  it('adds a project to an account, never lowers a role, and ends with its maker’s right to make it', async () => {
    const { owner, member } = await team()
    const { id: project } = await owner.api.projects.create.mutate({ name: 'Second' })
    const [admin, teacher] = [await member('admin', 'admin', project), await member('teacher', 'teacher')]
    const invite = async (role: 'viewer' | 'teacher' | 'admin') => ({
      secret: secretIn(await admin.api.access.invite.mutate({ role })),
    })
    const { id: account } = (await teacher.api.access.members.query({})).find(
      ({ name }) => name === 'teacher',
    )!
    await expect(admin.api.access.setRole.mutate({ account, role: 'viewer' })).rejects.toThrow(
      /without an invitation/,
    )
    await expect(admin.api.access.invite.mutate({ role: 'viewer', name: 'earlier' })).rejects.toThrow(
      /Only an owner/,
    )

    await teacher.auth('accept', await invite('teacher'))
    await teacher.auth('accept', await invite('viewer'))
    expect(await teacher.api.access.role.query({ project })).toBe('teacher')

    const [withdrawn, kept] = [await invite('admin'), await invite('admin')]
    await admin.api.access.withdraw.mutate({
      invitation: (await admin.api.access.invitations.query({}))[1]!.id,
    })
    expect((await teacher.auth('accept', withdrawn)).status).toBe(404)
    const { id } = (await admin.api.access.members.query({})).find(({ name }) => name === 'admin')!
    await owner.api.access.setRole.mutate({ project, account: id, role: 'teacher' })
    expect((await admin.auth('accept', kept)).status).toBe(404)
  })
})

describe('an API token', () => {
  it('has one project, no more than its account’s role, and ends when it is revoked or expires', async () => {
    const { store, owner, member, bearer } = await team()
    const { id: project } = await owner.api.projects.create.mutate({ name: 'Second' })
    const teacher = await member('teacher', 'teacher')
    await expect(teacher.api.access.createToken.mutate({ name: 'x', role: 'admin' })).rejects.toThrow(
      /Only an admin/,
    )
    const made = await teacher.api.access.createToken.mutate({ name: 'uploads', role: 'teacher' })
    const script = bearer(made.token)
    const sendTraces = async (from: Browser) =>
      (
        await from.fetch('/v1/traces', {
          method: 'POST',
          body: '',
          headers: { 'content-type': 'text/plain' },
        })
      ).status
    expect([await script.name(), await sendTraces(script)]).toEqual(['teacher', 415])

    const owners = await owner.api.access.createToken.mutate({ project, name: 'all', role: 'admin', days: 1 })
    expect((await bearer(owners.token).api.projects.list.query()).projects).toMatchObject([
      { name: 'Second' },
    ])
    await expect(bearer(owners.token).api.projects.create.mutate({ name: 'Third' })).rejects.toThrow(
      /Only an owner/,
    )
    await expect(bearer(owners.token).api.access.invite.mutate({ role: 'admin' })).rejects.toThrow(
      /token cannot/,
    )
    await expect(script.api.access.createToken.mutate({ name: 'x', role: 'viewer' })).rejects.toThrow(
      /token cannot/,
    )

    const [listed] = await owner.api.access.tokens.query({})
    expect(listed).toMatchObject({
      holder: 'teacher',
      ending: made.token.slice(-4),
      lastUsedAt: expect.any(String),
    })
    const { actorId: account } = await store.db.apiToken.findUniqueOrThrow({ where: { id: made.id } })
    await owner.api.access.setRole.mutate({ account, role: 'viewer' })
    expect(await sendTraces(script)).toBe(403)
    const kept = await owner.api.access.createToken.mutate({ name: 'reports', role: 'viewer' })
    await expect(teacher.api.access.revokeToken.mutate({ token: kept.id })).rejects.toThrow(/no token/)
    await owner.api.access.revokeToken.mutate({ token: made.id })
    expect(await sendTraces(script)).toBe(401)

    later(25 * HOUR_MS)
    expect([await bearer(owners.token).name(), await bearer(kept.token).name()]).toEqual([
      undefined,
      'first admin',
    ])
  })
})

it('shuts a disabled account out at once, even of an open stream, and keeps one owner', async () => {
  const { store, owner, member, bearer } = await team()
  const teacher = await member('teacher', 'teacher')
  const { token } = await teacher.api.access.createToken.mutate({ name: 'x', role: 'viewer' })
  const id = await insertJob(store, 'reprice', null)
  const stream = await teacher.fetch(`/api/trpc/jobs.watch?input=${JSON.stringify({ id })}`)
  const { id: account } = await store.db.user.findUniqueOrThrow({ where: { email: emailOf('teacher') } })
  await owner.api.access.changeAccount.mutate({ account, disabled: true })
  later(5000)
  await owner.api.jobs.cancel.mutate({ id })
  expect(await stream.text()).not.toContain('cancelled')

  expect([await teacher.name(), await bearer(token).name()]).toEqual([undefined, undefined])
  expect(await teacher.auth('sign-in', newcomer('teacher'))).toMatchObject({
    status: 403,
    error: expect.stringMatching(/disabled/),
  })
  await expect(owner.api.access.changeAccount.mutate({ account: 'local', owner: false })).rejects.toThrow(
    /only owner/,
  )
  await owner.api.access.changeAccount.mutate({ account, disabled: false })
  expect((await teacher.auth('sign-in', newcomer('teacher'))).status).toBe(200)
})

it('stores no password, token, link or API key that could be used', async () => {
  const { store, url, owner } = await team()
  const { token } = await owner.api.access.createToken.mutate({ name: 'x', role: 'viewer' })
  const link = secretIn(await owner.api.access.invite.mutate({ role: 'viewer' }))
  const apiKey = 'sk-made-up-for-this-test'
  await owner.api.endpoints.save.mutate({ baseUrl: `${url}/v1`, kind: 'openai', model: 'm', apiKey })
  await new Browser(url).auth('sign-in', { email: 'typed.password@example.com', password: PASSWORD })
  const { db } = store
  const tables = [
    db.user.findMany(),
    db.account.findMany(),
    db.apiToken.findMany(),
    db.invitation.findMany(),
    db.endpoint.findMany(),
    db.attempt.findMany(),
  ]
  const rows = JSON.stringify([await Promise.all(tables), await owner.api.endpoints.list.query()])
  for (const secret of [PASSWORD, token.slice(6), link, apiKey, 'typed.password'])
    expect(rows).not.toContain(secret)
  const { token: unsigned } = await db.session.findFirstOrThrow()
  expect(await new Browser(url, { cookie: `pleat.session_token=${unsigned}` }).name()).toBeUndefined()
})

it('behind a proxy, answers to its public name only, with secure cookies', async () => {
  const publicUrl = 'https://pleat.example.com'
  const { store, port, owner, stranger } = await team(undefined, { publicUrl })
  const { id } = await storeSketch(store, 'user a1')
  const { token } = await owner.api.access.createToken.mutate({ name: 'x', role: 'viewer' })
  expect((await owner.api.access.invite.mutate({ role: 'viewer' })).link).toMatch(
    /^https:\/\/pleat.example.com\/join#\w{64}$/,
  )
  const ask = (path: string, headers: object) =>
    new Promise<IncomingMessage>((resolve) =>
      request({ host: '127.0.0.1', port, path, headers: { ...headers } }, resolve).end(),
    )
  const [host, labels] = ['pleat.example.com', `/api/runs/${id}/labels`]
  const cases: [string, object, number][] = [
    ['/sign-in', { host, origin: publicUrl }, 200],
    ['/sign-in', { host: `${host}:443` }, 200],
    ['/sign-in', { origin: publicUrl }, 200],
    ['/sign-in', { host: 'pleat.example.com.example.net' }, 403],
    ['/sign-in', { host, origin: `http://${host}` }, 403],
    ['/sign-in', { host, origin: 'https://other.example.com' }, 403],
    ['/api/health', { host: 'pleat:3000' }, 200],
    [labels, { host: 'pleat:3000', authorization: `Bearer ${token}` }, 200],
    [labels, { host: 'pleat:3000', authorization: 'Bearer pleat_guess' }, 401],
    [`/_next/static/../..${labels}`, { host }, 401],
    ['/settings/../sign-in', { host }, 401],
  ]
  for (const [path, headers, status] of cases)
    expect([path, headers, (await ask(path, headers)).statusCode]).toEqual([path, headers, status])

  const post = (type: string, body: string) =>
    stranger.fetch('/api/auth/sign-in', { method: 'POST', body, headers: { 'content-type': type } })
  expect((await post('text/plain', JSON.stringify(OWNER))).status).toBe(400)
  expect(await (await post('application/json', ' '.repeat(100_000))).json()).toEqual({
    error: 'The request is too large.',
  })
  const { headers } = await post('application/json', JSON.stringify(OWNER))
  expect(headers.getSetCookie()).toEqual([
    expect.stringMatching(/^__Secure-pleat\.session_token=.*; HttpOnly; Secure; SameSite=Lax$/),
  ])
  expect(headers.get('strict-transport-security')).toBe('max-age=31536000')
  expect(headers.get('content-security-policy')).toMatch(/script-src 'self' 'nonce-\w{32}';/)
})
