import { readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from '@playwright/test'
import { bankFile, TASKS } from '@/server/bank/testing/tasks'
import { textOf, toolCallsOf, toolResultOf } from '@/server/engine/log'
import { readPrompt } from '@/server/formats/requests/exchange'
import { claudeCodeCommand } from '../scripts/testing/agents/commands'
import { AgentHome } from '../scripts/testing/agents/home'
import { startScriptedModel, type AgentRequest } from '../scripts/testing/agents/model-server'
import { embeddingModel } from '../scripts/testing/tools'
import {
  CLAUDE_CODE,
  CODEX,
  MINI_SWE_AGENT,
  printedLogs,
  runThrough,
  throughPleat,
  type LiveAgent,
} from './live/through-pleat'

const FIELDS = [1, 2, 3, 4, 5, 6]
const SUMMARY = 'Some fields were counted.'
/** In the result of the first field only, and in no command. */
const FIRST_RESULT = 'sheep-1150'

const OWN_STRATEGY = `export default {
  inPlace: true,
  start: () => ({
    step: (appended) => appended.filter(({ role }) => role === 'tool').map(({ id }) => ({ kind: 'mask', item: id, stub: 'Baa.' })),
  }),
}`

type MemoryCall = (request: string) => { name: string; input: Record<string, unknown> }

interface Case {
  readonly options: string
  /** What the model calls after the fourth field, one a reply. The agent must not see them. */
  readonly memory?: readonly MemoryCall[]
  /** Some request holds this, and the last does or does not hold the first field's result. */
  readonly sent: string
  readonly keepsFirst: boolean
}

const CASES: Record<string, Case> = {
  'no strategy': { options: '', sent: FIRST_RESULT, keepsFirst: true },
  mask: {
    options: '--strategy mask --set keep=1 --set every=2',
    sent: 'Old environment output',
    keepsFirst: false,
  },
  'mask, and a fetch': {
    options: '--strategy mask --set keep=3 --set every=4',
    memory: [
      (request) => ({ name: 'recall', input: { id: Number(/recall\(id=(\d+)\)/.exec(request)?.[1]) } }),
    ],
    sent: 'Old environment output',
    keepsFirst: true,
  },
  // Six steps pay for no break, so it only offers its tool.
  payback: { options: '--strategy payback', sent: FIRST_RESULT, keepsFirst: true },
  'sliding-window': {
    options: '--strategy sliding-window --set keep=2',
    sent: 'sheep-6150',
    keepsFirst: false,
  },
  summarize: { options: '--strategy summarize --budget 4000 --set keep=1', sent: SUMMARY, keepsFirst: false },
  'swe-mem': {
    options: '--strategy swe-mem',
    memory: [
      () => ({
        name: 'compress',
        input: {
          analysis: 'Old.',
          start_step_number: 1,
          end_step_number: 3,
          content: 'Three are done.',
          remaining_work: 'The rest.',
        },
      }),
    ],
    sent: 'Three are done.',
    keepsFirst: false,
  },
  acm: {
    options: '--strategy acm',
    memory: [
      () => ({ name: 'manage_context', input: {} }),
      () => ({ name: 'query_memory', input: { summary_id: 1, query: 'How many?' } }),
    ],
    sent: `[summary_id: 1] ${SUMMARY}`,
    keepsFirst: false,
  },
  scroll: {
    options: '--strategy scroll',
    memory: [
      () => ({
        name: 'execute_python',
        input: { source: "print('found', 6 * 7, len(ms.search('sheep')) > 0)" },
      }),
    ],
    sent: 'found 42 True',
    keepsFirst: false,
  },
  'a file of your own': { options: '--strategy baa.js', sent: 'Baa.', keepsFirst: false },
}

/** A summariser is offered no tools. Codex lists its own in the first entry of its input. */
const isAgents = ({ body, text }: AgentRequest) =>
  (Array.isArray(body.tools) && body.tools.length > 0) || text.includes('"type":"additional_tools"')

/** Every provider refuses a tool call with no result, and a result with no call. */
function expectPaired({ body }: AgentRequest) {
  const messages = readPrompt(body).items
  const calls = messages.flatMap(({ parts }) => toolCallsOf(parts).map(({ id }) => id))
  expect(messages.flatMap(({ parts }) => toolResultOf(parts)?.callId ?? []).sort()).toEqual(calls.sort())
}

async function count(agent: LiveAgent, { options, memory = [], sent, keepsFirst }: Case) {
  const program = await agent.install()
  test.skip(!program, `${agent.name} is not installed`)
  const fields = FIELDS.map(
    (field) => () => agent.shell(`echo ${field} >> counted; seq -f sheep-%g ${field}000 ${field}400`),
  )
  const turns = [...fields.slice(0, 4), ...memory, ...fields.slice(4)]
  const model = await startScriptedModel((request) => {
    if (!isAgents(request)) return { text: SUMMARY }
    const turn = turns.shift()
    return turn ? { reasoning: 'One more.', text: 'Next.', calls: [turn(request.text)] } : agent.end
  })
  const home = new AgentHome(model.port)
  try {
    writeFileSync(path.join(home.project, 'baa.js'), OWN_STRATEGY)
    const { status, stdout, stderr } = await runThrough(
      home,
      options.split(' ').filter(Boolean),
      agent.command(program!, model.url),
    )
    expect(status, stderr).toBe(0)
    expect(stdout).toContain('All counted.')
    expect(readFileSync(path.join(home.project, 'counted'), 'utf8').trim().split('\n').map(Number)).toEqual(
      FIELDS,
    )

    const own = model.requests.filter(isAgents)
    expect(own).toHaveLength(FIELDS.length + memory.length + 1)
    model.requests.forEach(expectPaired)
    expect(
      own.some(({ text }) => text.includes(sent)),
      stderr,
    ).toBe(true)
    expect(own.at(-1)!.text.includes(FIRST_RESULT)).toBe(keepsFirst)
    for (const call of memory) expect(stdout + stderr).not.toContain(call('').name)

    // Every request is in the bill, and the run has what the agent saw.
    expect(stderr).toContain(`pleat: ${model.requests.length} calls cost`)
    const [log, ...others] = await printedLogs(home, stderr)
    expect([others, log.header.caveats?.filter((note) => /fail|refus/.test(note)) ?? []]).toEqual([[], []])
    const results = log.events.flatMap((event) =>
      event.kind === 'message' && event.role === 'tool' ? textOf(event.parts) : [],
    )
    expect(results[0]).toContain(FIRST_RESULT)
  } finally {
    await model.stop()
    home.remove()
  }
}

for (const agent of [CLAUDE_CODE, CODEX, MINI_SWE_AGENT]) {
  for (const [name, each] of Object.entries(CASES)) {
    const tag = agent === CLAUDE_CODE && name === 'mask, and a fetch' ? '@short' : []
    test(`${agent.name} finishes its task under ${name}`, { tag }, () => count(agent, each))
  }
}

test('Claude Code is given the lesson of a real bank that fits its task, in every request, unless it is that task’s own', async () => {
  const [program, embedder] = [await CLAUDE_CODE.install(), await embeddingModel()]
  test.skip(!program || !embedder, 'Claude Code or the embedding model is not installed')
  const model = await startScriptedModel(({ text }) =>
    text.includes('tool_result') ? { text: 'Done.' } : { calls: [CLAUDE_CODE.shell('true')] },
  )
  const home = new AgentHome(model.port)
  try {
    const [{ id, paraphrase, title }] = TASKS as [(typeof TASKS)[0]]
    const command = claudeCodeCommand(program!, model.url, paraphrase)
    const withBank = (...options: string[]) =>
      throughPleat(home, ['--bank', 'shop', ...options], {
        ...command,
        env: { ...command.env, PLEAT_EMBEDDER_DIR: embedder! },
      })
    writeFileSync(path.join(home.project, 'bank.jsonl'), bankFile())
    const { args, ...pleat } = withBank()
    await home.run({ ...pleat, args: [args[0]!, 'bank', 'import', 'bank.jsonl', '--bank', 'shop'] })
    const taught = () =>
      model.requests.slice(-2).map(({ body }) => JSON.stringify(body.system).includes(title))

    const { status, stderr } = await home.run(withBank())
    expect([status, taught()], stderr).toEqual([0, [true, true]])
    const [log] = await printedLogs(home, stderr)
    expect([log.header.caveats, JSON.stringify(log.events).includes(title)]).toEqual([undefined, true])
    await home.run(withBank('--task', id))
    expect(taught()).toEqual([false, false])
  } finally {
    await model.stop()
    home.remove()
  }
})
