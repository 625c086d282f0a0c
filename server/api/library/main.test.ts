import { expect, it } from 'vitest'
import { createContext } from './main'

const tools = [{ name: 'bash', input_schema: { type: 'object' } }]
const calling = (id: string, name: string, input = {}) => ({
  role: 'assistant',
  content: [{ type: 'tool_use', id, name, input }],
})
const step = (id: string) => [
  calling(id, 'bash'),
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: `result-${id} `.repeat(300) }] },
]

async function played(options: Partial<Parameters<typeof createContext>[0]>) {
  const problems: string[] = []
  const context = await createContext({
    api: 'anthropic',
    strategy: '',
    onProblem: (each) => problems.push(each),
    ...options,
  })
  const request = {
    model: 'claude-sonnet-4-5',
    tools,
    messages: [{ role: 'user', content: 'Go.' }] as object[],
  }
  let sent = await context.next(request)
  for (const id of 'abcd') {
    request.messages.push(...step(id))
    sent = await context.next(request)
  }
  return { context, request, problems, sent: JSON.stringify(sent) }
}

it('masks without changing what it is given, and answers its own tool', async () => {
  const { context, request, sent } = await played({ strategy: 'mask:keep=1,every=1' })
  expect([sent, JSON.stringify(request)].map((text) => text.includes('result-a'))).toEqual([false, true])
  expect(['recall', 'bash'].map(context.answers)).toEqual([true, false])
  request.messages.push(calling('e', 'recall', { id: Number(/id=(\d+)/.exec(sent)![1]) }))
  expect(JSON.stringify((await context.next(request)).messages.at(-1))).toMatch(/"tool_use_id":"e".*result-a/)
})

it("has the harness's function write summaries, and says so if there is none", async () => {
  const options = { strategy: 'summarize:keep=1', budget: 2500 }
  const { sent, problems } = await played({
    ...options,
    summarise: async ({ text }) => `It saw ${/result-\w/.exec(text)}.`,
  })
  expect([sent, problems]).toEqual([expect.stringContaining('It saw result-a.'), []])
  expect((await played(options)).problems[0]).toContain('Give createContext a summarise function')
})

it('refuses what it does not know', async () => {
  await expect(createContext({ api: 'chat', strategy: 'mask:kep=1' })).rejects.toThrow('no parameter "kep"')
  await expect(createContext({ api: 'gemini' as 'chat', strategy: 'mask' })).rejects.toThrow(
    'chat, responses, anthropic',
  )
})

it('holds the budget in the tokens that the server counts', async () => {
  const summariesAfter = async (counted?: number) => {
    let summaries = 0
    const summarise = async () => `Summary ${++summaries}`
    const { context, request } = await played({ strategy: 'summarize:keep=1', budget: 5000, summarise })
    if (counted) context.counted(counted)
    request.messages.push(...step('e'))
    await context.next(request)
    return summaries
  }
  expect([await summariesAfter(), await summariesAfter(4200)]).toEqual([0, 1])
})
