import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { beforeWrite, noteNavigation } from './address'

const router = { push: vi.fn(), replace: vi.fn() }
const show = (url: string) => vi.stubGlobal('location', new URL(url, 'http://localhost/compare'))

async function write(search: string) {
  const result = beforeWrite(new URLSearchParams(search), router).toString()
  show(`?${result}`)
  await Promise.resolve()
  return result
}

beforeEach(() => {
  vi.clearAllMocks()
  show('')
  noteNavigation('/compare', 'traverse')
})
afterEach(() => vi.unstubAllGlobals())

it('builds on the newest write when an older one has been put back', async () => {
  await write('call=49&q=x&tab=calls')
  await write('call=49&by=tool&tab=calls&arm=a&arm=b')
  show('?call=49&q=x&tab=calls')
  expect(await write('call=50&q=x&tag=c&tag=d')).toBe('call=50&by=tool&arm=a&arm=b&tag=c&tag=d')
})

it.each(['push', 'replace', 'traverse'] as const)('carries nothing across a %s', async (how) => {
  await write('by=tool')
  noteNavigation('/jobs', how)
  show('/jobs')
  expect(await write('page=2')).toBe('page=2')
  expect([...router.push.mock.calls, ...router.replace.mock.calls]).toEqual([])
})

it.each(['push', 'replace'] as const)('repeats a %s that a write cancels, once', async (how) => {
  noteNavigation('/jobs', how)
  await write('q=a')
  await write('q=ab')
  expect(router[how].mock.calls).toEqual([['http://localhost/jobs']])
})

it('does not return to a link that led to the same address', async () => {
  noteNavigation('/compare', 'push')
  await write('q=a')
  expect(router.push).not.toHaveBeenCalled()
})
