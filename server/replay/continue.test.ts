import { readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { afterEach, expect, it, vi } from 'vitest'
import { LogBuilder, text, type MessageEvent } from '@/server/engine/log'
import { answers, type Script } from '@/server/inference/testing/scripted-server'
import { storeRun } from '@/server/runs/store-run'
import { loadLog } from '@/server/store/log-contents'
import type { ContinueResult } from './results'
import {
  calls,
  compressDraft,
  contextIn,
  fileServerSettings,
  foldedRequests,
  looks,
  lookUps,
  observationsIn,
  says,
  scriptedRig,
} from './testing/replays'

afterEach(() => void vi.unstubAllEnvs())

const RUN = lookUps(['a', 'b', 'c', 'd'])

it('answers from the recording while the calls match, marks what may be stale, and asks for the rest', async () => {
  const { replay, answer, first, requests, store, api } = await scriptedRig(RUN, [
    ...['a', 'c', 'new', 'd'].map(looks),
    says('So: 42!'),
  ])
  const waiting = await replay()
  expect(waiting).toMatchObject({
    status: 'waiting',
    questions: [{ detail: expect.stringContaining('"new"') }],
  })
  expect(observationsIn(await loadLog(store, waiting.questions[0]!.logId!))).toHaveLength(2)
  await expect(answer(waiting, 'repeat')).rejects.toThrow('one of result, stop')

  const { log, ...result } = await first(await answer(waiting, 'result', 'Typed in.'))
  expect(observationsIn(log)).toEqual([
    'recording: About a.',
    'stale: About c.',
    'person: Typed in.',
    'stale: About d.',
  ])
  expect(result).toMatchObject({
    steps: 5,
    stale: 2,
    tokens: 525,
    outcome: 'success',
    decidedBy: 'reference',
  })
  expect(log.header).toMatchObject({ outcome: 'success', exitReason: 'finished' })
  expect(requests.map(({ body }) => contextIn(body))).toEqual(foldedRequests(log))
  await expect(
    api.jobs.answer({ id: waiting.id, key: waiting.questions[0]!.key, choice: 'stop' }),
  ).rejects.toThrow('no longer open')
})

it('runs samples at once as sibling branches, beside a control with a cache of its own', async () => {
  const held: Parameters<Script>[0][] = []
  const together: Script = (response) => {
    if (held.push(response) === 4) held.forEach(says('It is 41.'))
  }
  const { api, runId, order, replay, requests } = await scriptedRig(RUN, [together], {
    kind: 'vllm',
    concurrency: 4,
  })
  const { id } = await api.branches.create({ parent: runId, draft: compressDraft('A summary.') })
  const asked = { ids: [id], samples: 3, seed: 7 }
  expect(await api.replay.estimate(order(asked))).toMatchObject({ calls: 8, cost: null })
  const { rollouts, afterStep } = (await replay(asked)).result!.replays[0] as ContinueResult
  expect(afterStep).toBe(4)
  expect(rollouts.map(({ control, outcome }) => `${control} ${outcome}`)).toEqual([
    ...Array(3).fill('false failure'),
    'true failure',
  ])
  const { branches } = await api.runs.get({ id: runId })
  expect(rollouts.map(({ branchId }) => branches.find((branch) => branch.id === branchId)!.parent)).toEqual([
    id,
    id,
    id,
    undefined,
  ])

  const bodies = requests.map(({ body }) => body)
  const edited = bodies.filter((body) => JSON.stringify(body).includes('A summary.'))
  const control = bodies.find((body) => !edited.includes(body))!
  expect(edited.map(({ seed }) => seed).sort()).toEqual([7, 8, 9])
  expect(JSON.stringify(control.messages)).toMatch(/About a.*About c[^A]*$/)
  expect(edited.map(({ cache_salt }) => cache_salt)).not.toContain(control.cache_salt)
  expect((await api.replay.results({ id })).continue).toMatchObject({ current: true, result: { rollouts } })
})

it('stops at each limit, and takes an overflow for the outcome', async () => {
  const { replay, first, api, order } = await scriptedRig(RUN, [looks('a')])
  expect(await first(await replay({ limits: { steps: 2 } }))).toMatchObject({
    steps: 2,
    exitReason: 'step limit',
  })
  const short = await first(await replay({ maxTokens: 10, limits: { tokens: 400 } }))
  expect(short).toMatchObject({ tokens: 315, exitReason: 'token limit' })
  expect(short.outcome).toBeUndefined()

  await expect(api.replay.estimate(order({ limits: { cost: 1 } }))).rejects.toThrow('needs a price')
  const rates = { input: 1000, output: 1000, cacheRead: 1000, cacheWrite: 1000, longCacheWrite: 1000 }
  await api.prices.save({ model: 'm', since: '2020-01-01', ...rates })
  const dear = await first(await replay({ maxTokens: 10, limits: { cost: 0.35 } }))
  expect(dear).toMatchObject({ cost: expect.closeTo(0.21), exitReason: 'cost limit' })

  const over = await first(await replay({ budget: 80 }))
  expect(over.log.header.budget).toBe(80)
  expect(over).toMatchObject({ exitReason: 'overflow', outcome: 'failure' })
  expect(over.log.events.at(-1)).toMatchObject({ kind: 'call', status: 'overflow' })
})

it('keeps the steps before a failure, and a retry sends none of them again', async () => {
  const { replay, first, api, settled, requests } = await scriptedRig(RUN, [
    looks('a'),
    answers(401, { error: { message: 'No' } }),
    says('42'),
  ])
  const failed = await replay()
  expect(failed.error).toContain('needs an API key')
  await api.jobs.retry({ id: failed.id })
  expect(await first(await settled(failed.id))).toMatchObject({ steps: 2, outcome: 'success' })
  expect(requests).toHaveLength(3)
  await expect(api.jobs.retry({ id: failed.id })).rejects.toThrow('this one is done')
})

it('names an unanswered call, sends nothing of that run, and replays the rest of the set', async () => {
  const { replay, store, runId, requests } = await scriptedRig(RUN, [says('42')])
  const broken = lookUps(['x', 'y'])
  const reply = broken.events.find(
    (event) => event.kind === 'message' && event.role === 'assistant',
  ) as MessageEvent
  reply.parts.push({ type: 'tool_call', id: 'lost', name: 'grep', arguments: '{}' })
  const { id } = await storeRun(store, { trajectory: broken })
  const { result } = await replay({ ids: [id, runId], afterStep: 1 })
  expect(result).toMatchObject({
    replays: [{ id: runId }],
    failed: [{ id, error: expect.stringContaining('grep (lost)') }],
  })
  expect(requests).toHaveLength(1)
})

it('has a real MCP server answer the calls that leave the recording', async () => {
  const scripts: Script[] = []
  const { folder, replay, first, api } = await scriptedRig(RUN, [(response) => scripts.shift()!(response)])
  const file = path.join(folder, 'note.txt')
  vi.stubEnv('PLEAT_MCP_CONFIG', fileServerSettings(folder))
  scripts.push(
    looks('a'),
    calls(['write_file', { path: file, content: 'Hello' }], ['read_text_file', { path: file }]),
    calls(['read_text_file', { path: path.join(folder, 'none') }], ['read_text_file', '{"path']),
    says('42'),
  )
  expect(await api.replay.mcpServers()).toEqual(['files'])
  expect(observationsIn((await first(await replay({ mcp: 'files' }))).log)).toEqual([
    'recording: About a.',
    expect.stringMatching(/^mcp: .*note.txt/),
    'mcp: Hello',
    expect.stringMatching(/^mcp: .*ENOENT/),
    expect.stringMatching(/^pleat: Error: .*not valid JSON/),
  ])
  expect(readFileSync(file, 'utf8')).toBe('Hello')
  expect((await replay({ mcp: 'other' })).error).toContain('no MCP server “other”')
  writeFileSync(path.join(folder, 'mcp.json'), '{"mcpServers": {"files": {"token": "made-up"}}}')
  await expect(api.replay.mcpServers()).rejects.toThrow(/mcpServers.files is wrong: [^"]*$/)
})

it('replays an agent that writes its actions, and its memory calls too', async () => {
  const fenced = (command: string) => `THOUGHT: So.\n\n\`\`\`bash\n${command}\n\`\`\``
  const log = new LogBuilder()
  log.main.message({ role: 'user', parts: [text('Fix it.')] })
  for (const command of ['ls', 'cat a.py']) {
    log.main.reply({}, { parts: [text(fenced(command))] })
    log.main.message({ role: 'user', tag: 'observation', parts: [text(`<output>${command}</output>`)] })
  }
  const compress = `compress <<'JSON'\n{"start_step_number": 1, "end_step_number": 1, "content": "Listed."}\nJSON`
  const commands = ['ls', 'cat a.py', compress, 'echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff']
  const run = log.finish({ name: 'mini', format: 'test', fidelity: 'rebuilt' })
  const { replay, first, answer, requests } = await scriptedRig(
    run,
    commands.map(fenced).map((said) => says(said)),
  )
  const waiting = await replay({
    setting: { strategy: 'swe-mem', params: { notes: false } },
    control: false,
    outcomeBy: 'person',
  })
  const done = await first(await answer(waiting, 'success'))
  expect(done).toMatchObject({ exitReason: 'finished', outcome: 'success', decidedBy: 'person' })
  expect(requests.at(-1)!.body.tools).toBeUndefined()
  expect(requests.at(-1)!.body.messages).toMatchObject([
    { role: 'system', content: expect.stringContaining("compress <<'JSON'") },
    { content: 'Fix it.' },
    { content: 'Listed.' },
    { role: 'assistant' },
    { role: 'user', content: '<output>cat a.py</output>' },
  ])
})

it('follows an answer up, and has a judge decide in a lane of its own', async () => {
  const verdict = says('{"reason": "It is wrong.", "verdict": "failure"}')
  const { replay, first, requests } = await scriptedRig(RUN, [
    says('42'),
    says('No, 43.'),
    says('A success!'),
    verdict,
  ])
  const { log, ...result } = await first(await replay({ outcomeBy: 'judge', followUps: ['Check it.'] }))
  expect(result).toMatchObject({ steps: 2, calls: 4, outcome: 'failure', decidedBy: 'judge' })
  expect(log.lanes.map(({ kind, name }) => `${kind} ${name}`).slice(1)).toEqual([
    'auxiliary Judge 1',
    'auxiliary Judge 2',
  ])
  expect(JSON.stringify(requests[2]!.body)).toMatch(/Check it.*No, 43/)
})

it('runs neither half a reply nor a call that nobody may be asked about', async () => {
  const { replay, first } = await scriptedRig(RUN, [says('It is 42 or', 'length'), looks('new')])
  expect((await first(await replay())).log.header).toEqual({
    ...RUN.header,
    model: 'm',
    exitReason: 'reply limit',
  })
  expect((await first(await replay({ ask: false }))).exitReason).toBe('unanswered tool call')
})

it('an estimate under payback counts the names that its stubs keep', async () => {
  const log = lookUps(Array.from({ length: 40 }, (_, at) => `topic${at}`))
  for (const [at, event] of log.events.entries()) {
    const [part] = event.kind === 'message' ? event.parts : []
    if (part?.type === 'tool_result')
      part.content = [text(`src/part${at}/main.ts parseFlags${at}${' More.'.repeat(1000)}`)]
  }
  const { api, order } = await scriptedRig(log, [says('Done.')])
  const tokensWith = async (names: boolean) => {
    const setting = { strategy: 'payback', params: { names } }
    return (await api.replay.estimate(order({ mode: 'shadow', limits: { steps: 40 }, setting }))).tokens
  }
  expect(await tokensWith(true)).not.toBe(await tokensWith(false))
})
