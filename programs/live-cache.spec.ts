import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from '@playwright/test'
import { PleatServer } from '../e2e/pleat-server'
import { startLlamaServer } from '../scripts/testing/tools'
import { json } from './commands'

/** A harness on OpenAI's own client. The model's weights are random, so the harness adds a tool call to each reply. */
const agentOf = (hasTools: boolean) => `
  import OpenAI from ${JSON.stringify(import.meta.resolve('openai'))}
  const client = new OpenAI({ apiKey: 'made-up-key' })
  const tools = ${!hasTools} ? undefined : [{ type: 'function', function: { name: 'read', description: 'Reads the next file.', parameters: { type: 'object', properties: {} } } }]
  const messages = [{ role: 'system', content: 'You read code.' }, { role: 'user', content: 'Find the slow function.' }]
  for (let step = 1; step <= 12; step++) {
    const { choices } = await client.chat.completions.create({ model: process.argv[2], messages, tools, max_tokens: 1, temperature: 0 })
    const lines = Array.from({ length: 30 + ((step * 7) % 20) }, (_, line) => 'def load_' + step + '_' + line + '(path): return read(path)')
    const call = { id: 'call' + step, type: 'function', function: { name: 'read', arguments: '{}' } }
    if (!tools) messages.push(choices[0].message, { role: 'user', content: lines.join('\\n') })
    else messages.push({ ...choices[0].message, tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content: lines.join('\\n') })
  }`

let server: NonNullable<Awaited<ReturnType<typeof startLlamaServer>>>

/**
 * Stands before the server, and gives each reply the text of a command. If the harness did that, it would be the agent's
 * own edit of its history, which a simulation undoes.
 */
async function writingCommands(baseUrl: string) {
  const front = createServer(async (request, response) => {
    const answer = await fetch(`${baseUrl}/chat/completions`, { method: 'POST', body: await text(request) })
    const body = await answer.json()
    body.choices[0].message = { role: 'assistant', content: '```bash\ncat next.py\n```' }
    response.writeHead(answer.status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  })
  await once(front.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(front.address() as AddressInfo).port}/v1`
}

// One server for each session, since an earlier session would have left its prompts in the cache.
test.beforeEach(async () => {
  server = (await startLlamaServer({ model: 'random', contextSize: 16_384 }))!
  test.skip(!server, 'llama-server is not installed')
})
test.afterEach(() => server?.stop())

for (const [setting, hasTools] of [
  ['append-only', true],
  ['mask:keep=2,every=4', true],
  ['sliding-window:keep=6', true],
  ['mask:keep=2,every=4', false],
] as const) {
  test(`under ${setting}${hasTools ? '' : ' with no tools'}, llama-server's cache hits are within 2% of the simulation's`, async () => {
    const pleat = new PleatServer()
    try {
      const [agent, file] = ['agent.mjs', 'run.json'].map((name) => path.join(pleat.folder, name))
      writeFileSync(agent, agentOf(hasTools))
      await pleat.cli(
        'run',
        '--upstream',
        hasTools ? server.baseUrl : await writingCommands(server.baseUrl),
        '--strategy',
        setting,
        '--',
        process.execPath,
        agent,
        server.model,
      )
      const [{ id, modelCalls, cachedTokens, cachedSource, cacheHitRate }] = await json(pleat, 'list')
      expect([modelCalls, cachedSource]).toEqual([12, 'recorded'])

      writeFileSync(file, await pleat.cli('export', id))
      const simulated = async (...options: string[]) =>
        (await json(pleat, 'simulate', file, '--profile', 'llama.cpp', ...options)).trajectories[0].simulation
          .figures
      const asSent = await simulated('--strategy', 'append-only', '--keep-ops')
      // This one undoes the session's ops and makes its own. Its stubs are shorter, since they do not name `recall`.
      const afresh = await simulated('--strategy', setting)
      console.table({
        recorded: { cachedTokens, hitRate: cacheHitRate },
        asSent: { cachedTokens: asSent.cachedTokens, hitRate: asSent.hitRate },
        afresh: { cachedTokens: afresh.cachedTokens, hitRate: afresh.hitRate },
      })
      expect(Math.abs(asSent.cachedTokens / cachedTokens - 1)).toBeLessThan(0.02)
      expect(Math.abs(afresh.cachedTokens / cachedTokens - 1)).toBeLessThan(0.02)
    } finally {
      await pleat.remove()
    }
  })
}
