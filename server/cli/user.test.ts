import { once } from 'node:events'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, it, onTestFinished } from 'vitest'
import { Browser } from '@/server/api/testing/browser'
import { PASSWORD, secretIn, serving, team } from '@/server/api/testing/team'
import { delta, scriptedServer, streams } from '@/server/inference/testing/scripted-server'
import { testRunner } from '@/server/jobs/testing/test-runner'
import { eventually } from '@/server/live/testing/runs'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { pleat, startPleat } from './testing/pleat'

it('lets an operator make accounts, roles and tokens, and a way back in', async () => {
  const folder = testFolder()
  const user = async (line: string, input = '') => {
    const child = startPleat(folder, ['user', ...line.split(' ')])
    child.stdin.end(`${input}\n`)
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
    return child.exitCode === 0 ? stdout.trim() : `refused: ${stderr}`
  }
  expect(await user('add one@example.com --name One', PASSWORD)).toMatch(
    /refused: The first account must be an owner/,
  )
  await user('add One@example.com --name One --owner', PASSWORD)
  const { url } = await serving(await testStore(path.join(folder, 'data')), {})
  const [owner, second] = [new Browser(url), new Browser(url)]
  await owner.auth('sign-in', { email: 'one@example.com', password: PASSWORD })
  expect(await owner.name()).toBe('One')

  const link = await user(`invite --role viewer --public-url ${url}`)
  expect(link).toMatch(`${url}/join#`)
  await second.auth('join', {
    secret: secretIn({ link }),
    name: 'Two',
    email: 'two@example.com',
    password: PASSWORD,
  })
  expect(await user('token two@example.com --name uploads')).toMatch(/refused: Two is a viewer/)
  await user('role two@example.com teacher')
  const token = await user('token two@example.com --name uploads')
  const script = new Browser(url, { authorization: `Bearer ${token}` })
  expect(await script.api.access.role.query()).toBe('teacher')
  await user('revoke', token)
  expect(await script.name()).toBeUndefined()

  const secret = secretIn({ link: await user('reset one@example.com') })
  await second.auth('reset', { secret, password: 'another password' })
  expect([await owner.name(), await second.name()]).toEqual([undefined, 'One'])
  expect((await user('list')).split('\n').map((line) => line.split(/ {2,}/))).toEqual([
    ['name', 'email', 'sign-in', 'roles'],
    ['One', 'one@example.com', 'password', 'owner'],
    ['Two', 'two@example.com', 'password', 'teacher in Default'],
  ])
})

it('sends what `pleat record` stores to the project of its token', async () => {
  const { store, url, owner } = await team()
  testRunner(store)
  const { id: project } = await owner.api.projects.create.mutate({ name: 'Live' })
  const tokenOf = async (role: 'viewer' | 'teacher') => ({
    PLEAT_TOKEN: (await owner.api.access.createToken.mutate({ project, name: 'recorder', role })).token,
  })
  const upstream = await scriptedServer(streams(delta({ content: 'Noon.' }, 'stop')))
  const [folder, args] = [
    testFolder(),
    ['record', '--upstream', upstream.baseUrl, '--port', '0', '--server', url],
  ]
  expect(await pleat(folder, args, await tokenOf('viewer'))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/cannot add runs/),
  })

  const child = startPleat(folder, args, await tokenOf('teacher'))
  onTestFinished(() => void child.kill('SIGKILL'))
  const base = /base URL: (\S+)/.exec(String(await once(child.stdout, 'data')))?.[1]
  const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: 'Tide?' }] })
  await (await fetch(`${base}/chat/completions`, { method: 'POST', body })).text()
  child.kill('SIGINT')
  expect(await once(child, 'close')).toEqual([0, null])
  await eventually(async () =>
    expect((await owner.api.table.page.query({ project })).rows).toMatchObject([
      { name: 'Tide?', modelCalls: 1 },
    ]),
  )
})
