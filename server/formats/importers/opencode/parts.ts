import { toolResultOf, type CallDraft, type Part } from '@/server/engine/log'
import { imageAt, opaque, readContent, readToolCall, reasoning } from '../../chat/content'
import { num, record, records, str, timestamp, type JsonRecord } from '../../chat/json'
import { usageFrom } from '../../chat/usage'
import type { Transcript } from '../../transcripts/transcript'

/** What the model is sent for a part. The words are those of `toModelMessages` in OpenCode's session/message-v2.ts. */
export function readPart(part: JsonRecord): Part[] {
  const mime = str(part.mime) ?? ''
  switch (part.type) {
    case 'text':
      return part.ignored ? [] : readContent(part.text)
    case 'reasoning':
      return reasoning(str(part.text), str(record(record(part.metadata).anthropic).signature))
    case 'tool':
      return [readToolCall({ id: part.callID, name: part.tool, input: record(part.state).input })]
    case 'file':
      // A text file or a folder is in the text parts beside it.
      if (mime === 'text/plain' || mime === 'application/x-directory') return []
      return [mime.startsWith('image/') ? imageAt(str(part.url) ?? '') : opaque(mime, part)]
    case 'compaction':
      return readContent('What did we do so far?')
    case 'subtask':
      return readContent('The following tool was executed by the user')
    default:
      return []
  }
}

/** From a message or its `step-finish`. Reasoning is apart from the output in later versions, as their total shows. */
export function callOf({ tokens, cost }: JsonRecord): CallDraft {
  const { input, cache, ...counts } = record(tokens)
  return {
    usage: usageFrom({ ...counts, uncached: input, read: record(cache).read, written: record(cache).write }),
    cost: num(cost) || undefined,
  }
}

/** A `tool` part holds its result too, and the time at which pruning cleared it. */
export function writeResult(to: Transcript, { callID: callId, state }: JsonRecord): void {
  const { status, output, error, attachments, time } = record(state)
  if (status !== 'completed' && status !== 'error') return
  const images = records(attachments).flatMap(readPart)
  const content = images.length > 0 ? [...readContent(output), ...images] : (output ?? error)
  to.at(record(time).end).result({ callId, content, isError: status === 'error' })
  const pruned = timestamp(record(time).compacted)
  if (pruned === undefined) return
  to.later(pruned, () =>
    to.mask(({ parts }) => toolResultOf(parts)?.callId === callId, '[Old tool result content cleared]'),
  )
}
