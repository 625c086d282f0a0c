import { isRecord, label, parsed, record, str, type JsonRecord } from '../chat/json'
import { DistinctSample } from './sample'

const TEXT_FIELDS = new Set([
  'text',
  'content',
  'value',
  'message',
  'thinking',
  'thought',
  'reasoning_content',
  'output',
  'result',
  'response',
  'observation',
])
const SPEAKER =
  /^(user|human|assistant|model|gpt|gemini|agent|tool|tool_?result|environment|\w+_call_output)$/i
const CALL_TYPE = /^(tool[_-]?(use|call|request)|(function|custom_tool)_?call)$/i
const CALL_FIELD = /^(tool_?(calls|use|requests)|function_?call)$/i
const USAGE_FIELD = /usage|^tokens$|^metrics$/i
const OUTPUT_COUNT = /^(completion|output|candidates)(_?tokens?(_?count)?)?$/i
/** Lists of messages are often JSON inside a string. Only so much of that is parsed a second time. */
const NESTED_FIELD = /(^|\.)(messages|conversations?|trajectory|body|request|response)$/
const NESTED_LIMIT = 2_000_000
/** No log's own structure is deeper. What is, is some tool's data. */
const MAX_DEPTH = 14

const SIGN_LENGTH = 32
/** A stretch of one line that reads the same as JSON, and that is no part of a tag. */
const PLAIN = new RegExp(`[^\\s\\\\"<>][^\\\\"<>\\n\\r\\t]{${SIGN_LENGTH - 2}}[^\\s\\\\"<>]`)

/** The same for a text in a file and in a run. Undefined for a text that is too short to be told from others. */
export const signOf = (text: string): string | undefined => PLAIN.exec(text.slice(0, 200))?.[0]

const isSpeaker = (value: unknown): boolean => typeof value === 'string' && SPEAKER.test(value)

const isSpoken = ({ role, from, source, type }: JsonRecord): boolean =>
  isSpeaker(role) || isSpeaker(type) || isSpeaker(from) || isSpeaker(source)

/** What a file holds by the look of it, whatever its format: texts in messages, tool calls, and token counts. */
export class FileInventory {
  readonly texts = new DistinctSample()
  readonly toolCalls = new DistinctSample()
  /**
   * How many objects count a model's output, in messages and elsewhere, and where the first is. They are kept apart by
   * the name of their field, since a file may give one call's counts under several.
   */
  readonly usage = new Map<string, { spoken: number; other: number; place: string }>()
  readonly #path: string[] = []
  #nested = 0

  add(value: unknown): void {
    // A report of progress quotes work that is logged elsewhere, as Claude Code's does a sub-agent's.
    if (record(value).type !== 'progress') this.#visit(value, '', false)
  }

  #visit(value: unknown, field: string, inMessage: boolean): void {
    if (typeof value === 'string') this.#string(value, field, inMessage)
    else if (Array.isArray(value)) for (const entry of value) this.#visit(entry, field, inMessage)
    else if (isRecord(value) && this.#path.length < MAX_DEPTH) this.#object(value, field, inMessage)
  }

  #string(value: string, field: string, inMessage: boolean): void {
    if (value.length < SIGN_LENGTH) return
    if (inMessage) {
      const sign = TEXT_FIELDS.has(field) && !value.startsWith('attachment://') ? signOf(value) : undefined
      if (sign !== undefined) this.texts.offer([sign], this.#path)
    } else if (this.#nested < NESTED_LIMIT && NESTED_FIELD.test(field)) {
      this.#nested += value.length
      const held = parsed(value)
      if (held !== value) this.#visit(held, field, false)
    }
  }

  #object(value: JsonRecord, field: string, outer: boolean): void {
    // OpenTelemetry writes a field as a key and a value.
    if (typeof value.key === 'string' && isRecord(value.value) && !outer)
      return this.#field(value.value.stringValue, value.key, false)
    if (CALL_FIELD.test(field) || CALL_TYPE.test(str(value.type) ?? '')) return this.#toolCall(value)
    if (USAGE_FIELD.test(field) && this.#usage(value, field, outer)) return
    const inMessage = outer || isSpoken(value)
    // Beside the content or the arguments, a `message` is a line for people, as in OpenHands.
    const caption = 'content' in value || 'args' in value ? str(value.message) && 'message' : undefined
    for (const key in value) if (key !== caption) this.#field(value[key], key, inMessage)
  }

  #field(value: unknown, key: string, inMessage: boolean): void {
    if (typeof value === 'string' ? value.length < SIGN_LENGTH : typeof value !== 'object' || !value) return
    // Of a preference pair, only the chosen side is a run.
    if (key === 'rejected') return
    this.#path.push(key)
    this.#visit(value, key, inMessage)
    this.#path.pop()
  }

  #toolCall(call: JsonRecord): void {
    const id = call.call_id ?? call.tool_call_id ?? call.toolCallId ?? call.id
    const name =
      record(call.function).name ?? call.function ?? call.name ?? call.function_name ?? call.toolName
    const signs = [label(id), label(name)].filter((sign) => sign !== undefined)
    if (signs.length > 0) this.toolCalls.offer(signs, this.#path)
  }

  #usage(counts: JsonRecord, field: string, inMessage: boolean): boolean {
    if (!Object.keys(counts).some((key) => OUTPUT_COUNT.test(key) && Number(label(counts[key])) > 0))
      return false
    const found = this.usage.get(field) ?? { spoken: 0, other: 0, place: '' }
    this.usage.set(field, found)
    if (inMessage ? found.spoken++ === 0 : found.other++ + found.spoken === 0)
      found.place = this.#path.join('.')
    return true
  }
}
