import { expect, it, vi } from 'vitest'
import { checkServer } from './team-server'

it('says why a server with several addresses does not answer', async () => {
  const refusals = ['::1', '127.0.0.1'].map((address) => new Error(`connect ECONNREFUSED ${address}:3000`))
  // As Node's own fetch fails.
  const failure = new TypeError('fetch failed', { cause: new AggregateError(refusals) })
  vi.stubGlobal('fetch', () => Promise.reject(failure))

  await expect(checkServer({ origin: 'http://localhost:3000', token: undefined })).rejects.toThrow(
    'http://localhost:3000 does not answer (connect ECONNREFUSED ::1:3000).',
  )
})
