import { textOf, type CallDraft, type Tool } from '@/server/engine/log'
import { readContent } from '../../chat/content'
import { label, num, record, records, str, timestamp, type JsonRecord } from '../../chat/json'
import { readTools } from '../../chat/tools'
import { usageFrom } from '../../chat/usage'
import type { Transcript } from '../../transcripts/transcript'

/** Replies that OpenClaw writes itself for the chat, and leaves out of its requests. */
const NO_MODEL = ['gateway-injected', 'delivery-mirror']

/** The words around a summary are those of `convertToLlm` in Pi's core/messages.ts. */
export const compactionText = (summary: unknown): string =>
  `The conversation history before this point was compacted into the following summary:\n\n<summary>\n${str(summary) ?? ''}\n</summary>`

const branchText = (summary: unknown): string =>
  `The following is a summary of a branch that this conversation came back from:\n\n<summary>\n${str(summary) ?? ''}</summary>`

function shellText({ command, output, cancelled, exitCode }: JsonRecord): string {
  const ending = cancelled
    ? '(command cancelled)'
    : exitCode
      ? `Command exited with code ${label(exitCode)}`
      : ''
  const shown = output ? `\`\`\`\n${str(output)}\n\`\`\`` : '(no output)'
  return `Ran \`${str(command)}\`\n${shown}${ending && `\n\n${ending}`}`
}

/** A cost of zero means that Pi has no price for the model. */
export function piCall({ usage, model }: JsonRecord): CallDraft {
  const { input, output, cacheRead, cacheWrite, reasoning, totalTokens, cost } = record(usage)
  return {
    model: label(model),
    usage: usageFrom({
      uncached: input,
      read: cacheRead,
      written: cacheWrite,
      output,
      reasoning,
      total: totalTokens,
    }),
    cost: num(record(cost).total) || undefined,
  }
}

function writeReply(to: Transcript, message: JsonRecord, id: string | undefined): void {
  if (NO_MODEL.includes(str(message.model) ?? '')) return
  const parts = readContent(message.content)
  const call = { ...piCall(message), id: label(message.responseId), time: timestamp(message.timestamp) }
  const error = str(message.errorMessage) ?? str(message.stopReason) ?? 'No reply.'
  // Pi never sends back a reply that failed or was stopped.
  const isBroken = message.stopReason === 'error' || message.stopReason === 'aborted'
  if (parts.length === 0 && (isBroken || !call.usage)) to.fail(error, call)
  else if (isBroken) to.call({ ...call, error, discarded: parts })
  else to.reply(parts, call, id)
}

/** Gives the function that writes Pi's `AgentMessage`s. */
export function piMessages(to: Transcript): (message: JsonRecord, id?: string) => void {
  // Since 1.0, a system message adds to the prompt, patches its sections by name, and adds or removes tools.
  const texts: string[] = []
  const sections = new Map<string, unknown>()
  const tools = new Map<unknown, Tool>()
  return (message, id) => {
    switch (message.role) {
      case 'system':
        texts.push(textOf(readContent(message.content)))
        for (const [name, section] of Object.entries(record(message.sections))) sections.set(name, section)
        for (const { name } of records(message.toolsRemoved)) tools.delete(name)
        for (const tool of readTools(message.toolsAdded) ?? []) tools.set(tool.name, tool)
        return to.preamble({
          system: [...texts, ...sections.values()].map(str).filter(Boolean).join('\n\n'),
          tools: [...tools.values()],
        })
      case 'assistant':
        return writeReply(to, message, id)
      case 'toolResult':
        return to.result({
          ...message,
          content: message.content,
          callId: message.toolCallId,
          name: message.toolName,
        })
      case 'bashExecution':
        return message.excludeFromContext ? undefined : to.say('user', shellText(message), { id })
      case 'branchSummary':
        return to.say('user', branchText(message.summary), { id })
      case 'compactionSummary':
        return to.say('user', compactionText(message.summary), { id, tag: 'summary' })
      default:
        return to.say('user', readContent(message.content), { id })
    }
  }
}
