import { expect, it } from 'vitest'
import { providersRoute } from './providers'
import { routeOf } from './registry'

const invocation = { args: [], env: {}, cwd: '/', home: '/' }
const MODELS = [
  { provider: 'one', baseUrl: 'https://one.example/api/v1' },
  { provider: 'two', baseUrl: 'https://two.example' },
  { provider: 'split', baseUrl: 'https://a.example' },
  { provider: 'split', baseUrl: 'https://b.example' },
  { provider: 'mixed', baseUrl: 'https://c.example' },
  { provider: 'mixed', baseUrl: undefined },
]
const originOf = ({ hostname }: URL) => `proxy-of-${hostname}`

function pointed(given = {}) {
  const route = providersRoute({ ...invocation, ...given }, MODELS, 'one', (urls) => ({
    args: [],
    env: Object.fromEntries(urls),
  }))
  return route.redirect(originOf, '').env
}

it('gives a proxy only to a provider whose models are all at one known address', () => {
  expect(pointed()).toEqual({ one: 'proxy-of-one.example/v1', two: 'proxy-of-two.example' })
})

it('sends only the chosen provider to --upstream, so that no other key goes there', () => {
  const upstream = new URL('https://own.example')
  expect(pointed({ upstream })).toEqual({ one: 'proxy-of-own.example' })
  expect(pointed({ upstream, args: ['--model', 'two/m1'] })).toEqual({ two: 'proxy-of-own.example' })
  expect(() => pointed({ upstream, args: ['--model', 'm1'] })).toThrow('PROVIDER/MODEL')
})

it('points Copilot CLI at Pleat only where it has a server of the user’s', () => {
  const env = { COPILOT_PROVIDER_BASE_URL: 'https://own.example/v1' }
  expect(routeOf('copilot', { ...invocation, env }).redirect(originOf, '').env).toEqual({
    COPILOT_PROVIDER_BASE_URL: 'proxy-of-own.example/v1',
  })
  expect(() => routeOf('copilot', invocation)).toThrow('COPILOT_PROVIDER_BASE_URL is not set')
})
