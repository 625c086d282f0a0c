import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { get, type IncomingMessage } from 'node:http'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { brotliDecompressSync, gunzipSync } from 'node:zlib'
import { afterAll, expect, it } from 'vitest'
import { withAssets } from './assets'
import { listen } from './server'

const SCRIPT = 'console.log("é")\n'.repeat(100)
const folder = mkdtempSync(path.join(tmpdir(), 'pleat-assets-'))
mkdirSync(path.join(folder, 'static/[id]'), { recursive: true })
writeFileSync(path.join(folder, 'static/[id]/page.js'), SCRIPT)
writeFileSync(path.join(folder, 'outside.js'), SCRIPT)
const app = withAssets(path.join(folder, 'static'), (_, response) => response.end('The app'))
const { server, port } = await listen(0, app)
afterAll(() => {
  server.close().closeAllConnections()
  rmSync(folder, { recursive: true })
})

async function ask(name: string, encodings: string) {
  const options = {
    host: '127.0.0.1',
    port,
    path: `/_next/static/${name}`,
    headers: { 'accept-encoding': encodings },
  }
  const response = await new Promise<IncomingMessage>((resolve) => get(options, resolve))
  return { headers: response.headers, body: await buffer(response) }
}

it.each([
  ['gzip, deflate, br', 'br', brotliDecompressSync],
  ['gzip, br;q=0', 'gzip', gunzipSync],
])('answers "%s" with %s', async (accepted, encoding, decode) => {
  const { headers, body } = await ask('%5Bid%5D/page.js', accepted)
  expect(headers).toMatchObject({
    'content-encoding': encoding,
    'content-type': 'text/javascript; charset=utf-8',
  })
  expect(decode(body).toString()).toBe(SCRIPT)
})

it.each([
  ['%5Bid%5D/page.js', 'identity'],
  ['missing.js', 'br'],
  ['../outside.js', 'br'],
  ['%2E%2E/outside.js', 'br'],
  ['%5Bid%5D%2F..%2F..%2Foutside.js', 'br'],
])('passes on %s with %s', async (name, accepted) => {
  expect((await ask(name, accepted)).body.toString()).toBe('The app')
})
