import { expect, it } from 'vitest'
import { accessSettings } from './settings'

const publicUrl = 'https://pleat.example.com'

it.each([
  [{}, {}, { host: '127.0.0.1', accounts: false }],
  [{ host: '' }, { PLEAT_ACCOUNTS: '0' }, { host: '127.0.0.1', accounts: false }],
  [{ host: 'localhost' }, {}, { host: '127.0.0.1', accounts: false }],
  [{ host: '[::1]' }, { PLEAT_SECRET: 'short' }, { host: '::1', accounts: false }],
  [{}, { PLEAT_ACCOUNTS: '1' }, { accounts: true, publicUrl: undefined }],
  [{ publicUrl: `${publicUrl}:443/` }, {}, { host: '127.0.0.1', accounts: true, publicUrl }],
  [{ host: '0.0.0.0', publicUrl }, { PLEAT_ACCOUNTS: '0' }, { accounts: true }],
  [{ host: '::', publicUrl: 'http://localhost:3000' }, {}, { accounts: true }],
  [{ host: '::', publicUrl: 'http://pleat.example.com' }, { PLEAT_ALLOW_HTTP: '1' }, { accounts: true }],
])('takes %j with %j', (options, env, settings) => {
  expect(accessSettings(options, env)).toMatchObject(settings)
})

it.each([
  [{ host: '0.0.0.0' }, {}, /requires accounts.*--public-url/],
  [{ host: '::', accounts: true }, {}, /requires accounts/],
  [{ host: '127.0.0.1.example.com' }, {}, /requires accounts/],
  [{ host: '127.0.0.999' }, {}, /requires accounts/],
  [{ host: '0.0.0.0', publicUrl, dev: true }, {}, /loopback only/],
  [{ publicUrl: 'http://pleat.example.com' }, { PLEAT_ALLOW_HTTP: 'off' }, /in the clear/],
  [{ publicUrl: 'pleat.example.com' }, {}, /must be an http or https address/],
  [{ publicUrl: `${publicUrl}/pleat` }, {}, /cannot have a path/],
  [{ publicUrl }, { PLEAT_SECRET: 'short' }, /at least 32 characters/],
  [{ publicUrl }, { PLEAT_OIDC_ISSUER: publicUrl }, /needs both/],
  [{ publicUrl }, { PLEAT_OIDC_ISSUER: 'http://id.example.com', PLEAT_OIDC_CLIENT_ID: 'x' }, /in the clear/],
  [{ publicUrl }, { PLEAT_TRUSTED_PROXIES: '10.0.0.0/8, proxy' }, /holds "proxy"/],
])('refuses %j with %j', (options, env, cause) => {
  expect(() => accessSettings(options, env)).toThrow(cause)
})
