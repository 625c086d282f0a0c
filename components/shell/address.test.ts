import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { beforeWrite, holdNewestWrite, noteNavigation } from './address'

const router = { push: vi.fn(), replace: vi.fn() }
const show = (url: string) => vi.stubGlobal('location', new URL(url, 'http://localhost/compare'))
const replaced = vi.fn((_state, _unused, url) => void show(url))
const history = { replaceState: replaced }
holdNewestWrite(history)

async function write(search: string) {
  beforeWrite(router)
  history.replaceState(null, '', `?${search}`)
  await Promise.resolve()
}

beforeEach(() => {
  vi.clearAllMocks()
  show('')
  noteNavigation('/compare', 'traverse')
})
afterEach(() => vi.unstubAllGlobals())

it('keeps the newest write, and the state of the router, when an older write has been rendered', async () => {
  await write('call=16&steps=2-3')
  await write('call=16')
  history.replaceState({ tree: 1 }, '', '/compare?call=16&steps=2-3')
  expect(replaced).toHaveBeenLastCalledWith({ tree: 1 }, '', 'http://localhost/compare?call=16')
})

it('lets the router move to another page unannounced', async () => {
  await write('by=tool')
  history.replaceState(null, '', '/jobs')
  expect(location.pathname).toBe('/jobs')
})

it.each(['push', 'replace', 'traverse'] as const)('holds nothing across a %s', async (how) => {
  await write('by=tool')
  noteNavigation('/compare?run=a', how)
  history.replaceState(null, '', '/compare?run=a')
  expect(location.search).toBe('?run=a')
  await write('page=2')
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
