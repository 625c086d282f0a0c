import { whole } from '@/server/common/figures'
import { textOf, type Rendered } from '@/server/engine/log'
import type { Streamed } from './chat'
import type { ServerConnection } from './connection'
import { endpointError } from './failure'

/** A margin for a model whose tokenizer is more frugal than o200k. */
const LEAST_SHARE = 0.7
const SMALLEST_WINDOW = 2048
/** A cut keeps a few tokens from the start, or leaves room for a few. */
const WINDOW_SLACK = 5

export const OLLAMA_FINGERPRINT = 'fp_ollama'
export const RAISE_OLLAMA_WINDOW = 'Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or compress more.'

function fillsWindow(tokens: number): boolean {
  const window = 2 ** Math.round(Math.log2(tokens))
  return window >= SMALLEST_WINDOW && Math.abs(tokens - window) <= WINDOW_SLACK
}

/**
 * On OpenAI's API, Ollama drops old messages or cuts one, and answers as if it had read all. So a count far below what
 * was sent is an overflow: from Ollama itself, or from any server when the count is the size of a window.
 */
export async function refuseCutPrompt(
  connection: ServerConnection,
  context: Rendered,
  answer: Streamed,
): Promise<void> {
  const read = answer.usage?.promptTokens
  if (!read || !(answer.fingerprint === OLLAMA_FINGERPRINT || fillsWindow(read))) return
  // A template may leave out reasoning and tools, so they are not counted.
  const texts = context.messages.map(({ parts }) =>
    textOf(parts.filter(({ type }) => type === 'text' || type === 'tool_result')),
  )
  const { estimateTokens } = await import('@/server/common/tokens')
  const sent = estimateTokens([context.system ?? '', ...texts].join('\n'))
  if (read >= sent * LEAST_SHARE) return
  throw endpointError(
    connection,
    `cut the prompt to fit its context window: it read ${whole(read)} of about ${whole(sent)} tokens. ${RAISE_OLLAMA_WINDOW}`,
    { overflow: true },
  )
}
