import { LogBuilder, text, type Log } from '@/server/engine/log'
import type { Chats } from '../support/chats'

export const MODEL = 'claude-sonnet-4-5'
export const SECRET = 'quartz-needle-4711-leaked'

export const CALLS_PER_SUMMARY = 50
const ATTEMPTS_PER_TASK = 4

/** 2 KB a call. Its history is summarised now and then, so its prompts stay within a model's window. */
export function scaledRun(chats: Chats, number: number, calls: number): Log {
  const log = new LogBuilder()
  const lane = log.main
  lane.preamble({
    system: 'You are a careful engineer.',
    tools: [{ name: 'bash', parameters: { type: 'object' } }],
  })
  lane.message({ role: 'user', parts: [text(`${SECRET} ${chats.text(300)}`)] })
  for (let index = 0; index < calls; index++) {
    if (index % CALLS_PER_SUMMARY === CALLS_PER_SUMMARY / 10) {
      const summary = log.item({ role: 'user', tag: 'summary', parts: [text(chats.text(1000))] })
      lane.replace({ cause: 'summary', splices: [{ remove: lane.visible.slice(1), insert: [summary] }] })
    }
    const id = `call_${index}`
    const source = JSON.stringify({ command: `cat src/module_${index >> 1}.py` })
    lane.reply(
      { model: MODEL },
      { parts: [text(chats.text(300)), { type: 'tool_call', id, name: 'bash', arguments: source }] },
    )
    const content = [text(`src/module_${index}.py\n${chats.text(1600)}`)]
    lane.message({ role: 'tool', parts: [{ type: 'tool_result', callId: id, content }] })
  }
  lane.reply({ model: MODEL }, { parts: [text('It is done.')] })
  return log.finish({
    name: `run ${number}`,
    task: `task-${Math.floor(number / ATTEMPTS_PER_TASK)}`,
    outcome: number % 2 === 0 ? 'success' : 'failure',
    format: 'bench',
    fidelity: 'rebuilt',
    model: MODEL,
  })
}
