import {
  text,
  textOf,
  type ImagePart,
  type Part,
  type ToolCallPart,
  type ToolResultPart,
} from '@/server/engine/log'
import { compactionPart } from '../hosted/marks'
import { defined, isRecord, label, list, record, sourceText, str, unread, type JsonRecord } from './json'

const DATA_URL = /^data:([^;,]*)(?:;[^;,]*)*?;base64,/

/** An image by its address. A data URL gives its bytes. */
export function imageAt(url: string): ImagePart {
  const match = DATA_URL.exec(url.slice(0, 256))
  if (!match) return { type: 'image', url }
  return defined({ type: 'image', mediaType: match[1] || undefined, data: url.slice(match[0].length) })
}

function readImage(block: JsonRecord): Part {
  const source = { ...block, ...record(block.source) }
  const address = block.image_url ?? block.imageUrl
  const url = str(address) ?? str(record(address).url) ?? str(source.url) ?? str(block.image)
  const detail = str(record(address).detail ?? block.detail)
  if (url !== undefined) return defined({ ...imageAt(url), detail: detail === 'auto' ? undefined : detail })
  const data = str(source.data)
  if (data === undefined) return opaque('image', block)
  return defined({
    type: 'image',
    mediaType: str(source.media_type ?? source.mimeType ?? source.mediaType),
    data,
  })
}

export const opaque = (what: string, data: unknown): Part => ({ type: 'opaque', label: what, data })

/** A reasoning part, or nothing if there is neither text nor signature. */
export const reasoning = (thought: string | undefined, signature?: string): Part[] =>
  thought || signature
    ? [defined({ type: 'reasoning', text: thought ?? '', signature: signature || undefined })]
    : []

/** A reasoning block of Anthropic, Responses, OpenRouter, Mistral, Pi or Kimi. */
export function readReasoning(block: JsonRecord): Part[] {
  let thought: string | undefined
  for (const value of [
    block.thinking,
    block.think,
    block.text,
    block.content,
    block.reasoning,
    block.summary,
  ])
    thought ||= str(value) ?? textOf(readContent(list(value)))
  return reasoning(
    thought,
    str(block.signature ?? block.thinkingSignature) ??
      str(block.encrypted_content ?? block.encrypted) ??
      str(block.data),
  )
}

/** A call in any of the nested or flat shapes. Its id is empty if the source has none: see `CallLinker`. */
export function readToolCall(raw: JsonRecord): ToolCallPart {
  const inner = raw.function ?? raw.custom
  const call = isRecord(inner) ? { ...raw, ...inner } : raw
  return {
    type: 'tool_call',
    id: label(raw.call_id) ?? label(raw.id) ?? '',
    name: label(call.name) ?? label(raw.function) ?? 'unknown',
    arguments: sourceText(call.arguments ?? call.input ?? call.args ?? call.parameters),
  }
}

const isBlock = (value: unknown): boolean => isRecord(value) && typeof value.type === 'string'

/** What a tool returned. Data that is neither text nor an image is kept as its JSON. */
export function readResultContent(raw: unknown): ToolResultPart['content'] {
  const blocks = isBlock(raw) ? [raw] : list(raw)
  if (!blocks.some(isBlock)) return raw == null || raw === '' ? [] : [text(sourceText(raw))]
  const parts = readContent(blocks)
  if (!parts.some((part) => part.type === 'text' || part.type === 'image') && parts.length > 0) {
    return [text(sourceText(raw))]
  }
  return parts.map((part) => {
    if (part.type === 'text' || part.type === 'image') return part
    return text(part.type === 'opaque' ? sourceText(part.data) : textOf([part]))
  })
}

/** A tool message, a `tool_result` block or a Responses output item. */
export function readToolResult(raw: JsonRecord): ToolResultPart {
  const failed = raw.is_error === true || raw.isError === true || raw.error === true
  return defined({
    type: 'tool_result',
    callId: label(raw.tool_call_id ?? raw.tool_use_id ?? raw.call_id ?? list(raw.tool_call_ids)[0]),
    name: label(raw.name ?? raw.tool_name),
    content: readResultContent(raw.content ?? raw.output ?? raw.result),
    isError: failed || undefined,
  })
}

const textPart = (value: unknown): Part[] => (value == null || value === '' ? [] : [text(sourceText(value))])

function readBlock(block: unknown): Part[] {
  if (!isRecord(block)) return textPart(block)
  switch (block.type) {
    case 'text':
    case 'input_text':
    case 'output_text':
    case 'summary_text':
    case 'reasoning_text':
      return textPart(record(block.text).value ?? block.text ?? block.content ?? block.value)
    case 'refusal':
      return textPart(block.refusal)
    case 'image':
    case 'image_url':
    case 'imageUrl':
    case 'input_image':
    case 'computer_screenshot':
      return [readImage(block)]
    case 'think':
    case 'thinking':
    case 'redactedThinking':
    case 'redacted_thinking':
    case 'reasoning':
      return readReasoning(block)
    case 'tool_use':
    case 'tool_call':
    case 'toolCall':
    case 'function_call':
      return [readToolCall(block)]
    case 'tool_result':
      return [readToolResult(block)]
    case 'compaction':
      return [compactionPart(block)]
    case 'document':
      return record(block.source).type === 'text'
        ? textPart(record(block.source).data)
        : [opaque('document', block)]
    case undefined:
    case null:
      return textPart(str(block.text) ?? unread(block, []))
    default:
      // Among these are the calls and results of tools that the provider ran inside one reply.
      return [opaque(sourceText(block.type).replaceAll('_', ' '), block)]
  }
}

/** A message's `content`: a string, null, one block or a list of blocks. Empty text gives no part. */
export function readContent(raw: unknown): Part[] {
  if (!Array.isArray(raw)) return readBlock(raw)
  // V8's `flatMap` takes several times as long.
  const parts: Part[] = []
  for (const block of raw) for (const part of readBlock(block)) parts.push(part)
  return parts
}

/** A system prompt given as a string or as blocks. Undefined if it is empty. */
export const readSystem = (raw: unknown): string | undefined => textOf(readContent(raw)) || undefined
