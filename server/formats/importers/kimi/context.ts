import { count, str, type JsonRecord } from '../../chat/json'
import { readMessage } from '../../chat/message'
import { usageFrom } from '../../chat/usage'
import type { Transcript } from '../../transcripts/transcript'

/**
 * The `context.jsonl` of Kimi CLI, which Kimi Code replaced: OpenAI's messages, between lines with roles of its own.
 * A `_usage` line ahead of a reply has the prompt's size, and one after it the total. A compaction begins a new file.
 */
export function contextLines(to: Transcript): (line: JsonRecord) => void {
  let prompt: number | undefined
  return (line) => {
    const tokens = line.role === '_usage' ? count(line.token_count) : undefined
    const asked = to.open?.call.usage?.promptTokens
    if (line.role === '_system_prompt') to.preamble({ system: str(line.content) })
    else if (tokens !== undefined && to.open && asked !== undefined) {
      to.open.call.usage = usageFrom({ prompt: asked, output: tokens - asked })
      return void (to.open = prompt = undefined)
    } else if (!str(line.role)?.startsWith('_')) {
      for (const { role, parts } of readMessage(line)) {
        if (role === 'assistant') to.reply(parts, { usage: usageFrom({ prompt }) })
        else to.say(role, parts)
      }
    }
    prompt = tokens
  }
}
