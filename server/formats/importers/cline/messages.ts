import { text, textOf, toolCallsOf, type CallDraft, type Part } from '@/server/engine/log'
import { readContent, readReasoning, reasoning } from '../../chat/content'
import { defined, label, num, record, records, str, type JsonRecord } from '../../chat/json'
import { usageFrom } from '../../chat/usage'
import type { Transcript } from '../../transcripts/transcript'

/** How a result begins when it is plain text: `[read_file for 'a.ts'] Result:`. */
const RESULT = /^\[([\w.-]+)( .{0,2000}?)?\] Result:/s

export const partsOf = ({ content }: JsonRecord): Part[] =>
  [content]
    .flat()
    .flatMap((block) => readContent(record(block).type === 'file' ? record(block).content : block))

/** The extension's `tokens` leave the cache out of `prompt`, and give its reads and writes as one figure. The CLI's do not. */
function callOf({ metrics, modelInfo }: JsonRecord): CallDraft {
  const {
    tokens,
    inputTokens,
    outputTokens,
    cacheReadTokens: read,
    cacheWriteTokens: written,
    cost,
  } = record(metrics)
  const { prompt, completion, cached } = record(tokens)
  const whole = inputTokens ?? (num(prompt) ?? 0) + (num(cached) ?? 0)
  return {
    model: label(record(modelInfo).modelId ?? record(modelInfo).id),
    usage: usageFrom({ prompt: whole, output: outputTokens ?? completion, read, written }),
    cost: num(cost) || undefined,
  }
}

/** Makes results of the texts that answer the calls of the open reply. Such a text may be a heading for the next. */
function withResults(parts: readonly Part[], open: number): Part[] {
  const rest = [...parts]
  const all: Part[] = []
  for (let part = rest.shift(); part; part = rest.shift()) {
    const [heading, name] = (part.type === 'text' && open > 0 && RESULT.exec(part.text)) || []
    if (part.type === 'tool_result' || heading) open--
    if (part.type !== 'text' || heading === undefined) all.push(part)
    else {
      const body = heading === part.text && rest[0]?.type === 'text' ? rest.splice(0, 1) : []
      all.push({ type: 'tool_result', name, content: [part, ...body.map((each) => text(textOf([each])))] })
    }
  }
  return all
}

/** One of Anthropic's messages, with what Cline or Roo Code notes on it. `logged` is what another file says of its call. */
export function writeMessage(to: Transcript, message: JsonRecord, logged: CallDraft = {}): void {
  const [parts, id] = [partsOf(message), label(message.id)]
  // Roo Code keeps the reasoning of OpenAI's Responses as an item ahead of the reply.
  if (message.type === 'reasoning') to.extend(readReasoning(message))
  else if (message.role === 'assistant') {
    const own = callOf(message)
    const call = { ...own, usage: logged.usage ?? own.usage, cost: logged.cost ?? own.cost }
    const thoughts = parts.some(({ type }) => type === 'reasoning')
      ? []
      : [
          ...records(message.reasoning_details).flatMap(readReasoning),
          ...reasoning(str(message.reasoning_content)),
        ]
    if (to.open?.message.parts.every(({ type }) => type === 'reasoning'))
      Object.assign(to.extend(parts).call, defined(call))
    else to.reply([...thoughts, ...parts], call, id)
  } else {
    const open = toolCallsOf(to.open?.message.parts ?? []).length
    // With no tool calling, a tool is called in XML in the text, and its result is the user's.
    const isObservation = open === 0 && RESULT.test(textOf(parts.slice(0, 1)))
    to.say('user', withResults(parts, open), { id, tag: isObservation ? 'observation' : undefined })
  }
}
