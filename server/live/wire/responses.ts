import { must } from '@/server/common/control'
import type { SentMessage } from '@/server/engine/live'
import { textOf, toolCallsOf, toolResultOf, type ToolResultPart } from '@/server/engine/log'
import { isRecord, record, records, str, type JsonRecord } from '@/server/formats/chat/json'
import type { WireRequest } from './wire-request'
import {
  isUnchanged,
  systemSuffix,
  withMoreTokens,
  withTexts,
  withTools,
  type ApiDialect,
  type StreamJoiner,
  type WithheldParts,
} from './dialect'

const LAST_EVENT = /^response\.(completed|incomplete|failed)$/
/** A PNG of one white pixel. */
const BLANK_SCREEN = {
  type: 'computer_screenshot',
  image_url:
    'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4//8/AAX+Av4N70a4AAAAAElFTkSuQmCC',
}

const isMessage = ({ type }: JsonRecord): boolean => type === undefined || type === 'message'
const isReasoning = ({ type }: JsonRecord): boolean => type === 'reasoning'
const isWithheld = (item: JsonRecord, withheld: WithheldParts): boolean =>
  item.type === 'function_call' && withheld.tool(item.name)

function said(role: string, text: string): JsonRecord[] {
  const type = role === 'assistant' ? 'output_text' : 'input_text'
  return text === '' ? [] : [{ type: 'message', role, content: [{ type, text }] }]
}

/** A recalled result may hold images. */
function outputOf({ content }: ToolResultPart): unknown {
  if (content.every(({ type }) => type === 'text')) return textOf(content)
  return content.map((part) =>
    part.type === 'image' && (part.data ?? part.url)
      ? {
          type: 'input_image',
          image_url: part.data ? `data:${part.mediaType};base64,${part.data}` : part.url,
        }
      : { type: 'input_text', text: textOf([part]) },
  )
}

/** A message or a call's output with the strategy's texts. The outputs of `shell` and `computer` have forms of their own. */
function edited(entry: JsonRecord, { stub, suffixes }: SentMessage): JsonRecord[] {
  const texts = [stub ?? '', ...suffixes].join('')
  if (entry.type === 'computer_call_output')
    return [stub === undefined ? entry : { ...entry, output: BLANK_SCREEN }, ...said('user', texts)]
  if (entry.type === 'shell_call_output') {
    // It has one record for each command, and the texts go to the last.
    const output = records(entry.output).map((ran, index, all) => {
      const kept = stub === undefined ? ran : { ...ran, stdout: '', stderr: '' }
      return index < all.length - 1 ? kept : { ...kept, stdout: (str(kept.stdout) ?? '') + texts }
    })
    return [{ ...entry, output }]
  }
  const field = isMessage(entry) ? 'content' : str(entry.type)?.endsWith('_call_output') && 'output'
  return [field ? { ...entry, [field]: withTexts(stub ?? entry[field], suffixes, 'input_text') } : entry]
}

function ownEntries({ role, parts }: SentMessage): JsonRecord[] {
  const result = toolResultOf(parts)
  if (result) return [{ type: 'function_call_output', call_id: result.callId, output: outputOf(result) }]
  const calls = toolCallsOf(parts).map(({ id, name, arguments: text }) => ({
    type: 'function_call',
    call_id: id,
    name,
    arguments: text,
  }))
  return [...said(role, textOf(parts.filter(({ type }) => type === 'text'))), ...calls]
}

function entriesOf(asked: WireRequest, message: SentMessage): readonly JsonRecord[] {
  const { native, role, stub, suffixes } = message
  const own = native === undefined ? asked.messages[message.asked ?? -1]?.entries : records(native)
  if (!own) return ownEntries(message)
  if (isUnchanged(message)) return own
  if (role === 'assistant') {
    // An item that keeps its id is refused without the reasoning that came before it.
    const kept = own.filter((entry) => !isReasoning(entry) && (stub === undefined || !isMessage(entry)))
    const rest = kept.map((entry) =>
      'call_id' in entry || isMessage(entry) ? { ...entry, id: undefined } : entry,
    )
    return [...said(role, stub ?? ''), ...rest, ...said('user', suffixes.join(''))]
  }
  return own.flatMap((entry) => edited(entry, message))
}

/** Codex gives its tools in an entry of the input, most of them in the namespace `functions`. */
function withFunctions(holder: JsonRecord, added: readonly JsonRecord[]): JsonRecord {
  const tools = records(holder.tools)
  const own = tools.find(({ type, name }) => type === 'namespace' && name === 'functions')
  const joined = own
    ? tools.map((tool) => (tool === own ? withFunctions(own, added) : tool))
    : [...tools, ...added]
  return { ...holder, tools: joined }
}

/** Reasoning must be followed by an item of its own call, so it goes where all of those are withheld. */
function shownItems(items: readonly JsonRecord[], withheld: WithheldParts): JsonRecord[] {
  const kept = items.filter((item) => !isWithheld(item, withheld))
  return kept.length === items.length
    ? kept
    : kept.slice(0, kept.findLastIndex((item) => !isReasoning(item)) + 1)
}

class ResponsesJoiner implements StreamJoiner {
  /** By the server's index of an item: the agent's, or null if the item is withheld. */
  #indices = new Map<unknown, number | null>()
  #shownItems = 0
  readonly #output: unknown[] = []
  /** The ends of reasoning items. An agent keeps an item once it ends, so they wait for an item to follow them. */
  #waiting: JsonRecord[] = []
  #last: JsonRecord | undefined
  #isFirstCall = true
  #isChanged = false
  #sequence = 0

  constructor(private readonly withheld: WithheldParts) {}

  take(event: JsonRecord): JsonRecord[] {
    const { type, output_index: given, item } = event
    if (LAST_EVENT.test(str(type) ?? '')) return ((this.#last = event), [])
    if (isRecord(event.response)) return this.#isFirstCall ? this.#numbered([event]) : []
    // Some servers leave the index out, and name an item by its id alone.
    const key = given ?? record(item).id ?? record(item).call_id ?? event.item_id
    if (key === undefined && !isRecord(item)) return this.#numbered([event])
    if (key === undefined || !this.#indices.has(key))
      this.#indices.set(key, isWithheld(record(item), this.withheld) ? null : this.#shownItems++)
    const index = this.#indices.get(key)
    if (index === null) return ((this.#isChanged = true), [])
    const shown = given === undefined || given === index ? event : { ...event, output_index: index }
    if (type === 'response.output_item.done' && isReasoning(record(item)))
      return (this.#waiting.push(shown), [])
    return this.#numbered([...this.#waiting.splice(0), shown])
  }

  restart(): void {
    ;[this.#waiting, this.#indices, this.#last] = [[], new Map(), undefined]
    ;[this.#isFirstCall, this.#isChanged] = [false, true]
  }

  finish(moreTokens: number): JsonRecord[] {
    const waiting = this.#numbered(this.#waiting.splice(0))
    if (!this.#last) return waiting
    const response = record(this.#last.response)
    const usage = withMoreTokens(response.usage, 'input_tokens', moreTokens)
    const output = this.#isChanged ? this.#output : response.output
    return [...waiting, ...this.#numbered([{ ...this.#last, response: { ...response, output, usage } }])]
  }

  #numbered(events: readonly JsonRecord[]): JsonRecord[] {
    return events.map((event) => {
      if (event.type === 'response.output_item.done') this.#output.push(event.item)
      const number = this.#sequence++
      return (event.sequence_number ?? number) === number ? event : { ...event, sequence_number: number }
    })
  }
}

/** OpenAI's Responses API. */
export const RESPONSES: ApiDialect = {
  write(asked, prompt) {
    const { fields, lead } = asked
    const suffix = systemSuffix(asked, prompt)
    // Without `strict: false`, the server makes every optional argument required.
    const added = prompt.addedTools.map((tool) => ({ type: 'function', ...tool, strict: false }))
    const holder = fields.tools ? undefined : asked.directives.find(({ entry }) => entry.tools)?.entry
    const directives = [...asked.directives]
    const input: JsonRecord[] = []
    // Each stays in its place, also where the messages around it are gone.
    const addDirectives = (upTo: number): void => {
      while (directives[0] && directives[0].before <= upTo) {
        const { entry } = must(directives.shift())
        input.push(entry === holder && added.length > 0 ? withFunctions(entry, added) : entry)
      }
    }
    addDirectives(-1)
    if (lead)
      input.push(suffix ? { ...lead, content: withTexts(lead.content, [suffix], 'input_text') } : lead)
    addDirectives(0)
    for (const message of prompt.messages) {
      addDirectives(message.asked ?? -1)
      input.push(...entriesOf(asked, message))
    }
    addDirectives(Infinity)
    const instructions = suffix && !lead ? prompt.system : fields.instructions
    return { ...fields, instructions, input, tools: withTools(asked, holder ? [] : added) }
  },

  /** The server behind a ChatGPT login takes only streams, and no limit on the output. */
  writeSide: ({ fields }, { system, text, maxTokens }) => ({
    model: fields.model,
    instructions: fields.instructions ? system : undefined,
    input: [...said('developer', fields.instructions ? '' : system), ...said('user', text)],
    max_output_tokens: fields.max_output_tokens === undefined ? undefined : maxTokens,
    stream: fields.stream,
    store: false,
  }),

  /** With `store: false` the server knows no item by its id, so reasoning can come back only as ciphertext. */
  nativeReply(body, { fields }) {
    const items = records(body.output)
    if (fields.store !== false) return items
    return items
      .filter((item) => !isReasoning(item) || item.encrypted_content)
      .map(({ id: _id, status: _status, ...item }) => item)
  },

  joinBodies(bodies, withheld, moreTokens) {
    const last = bodies.at(-1) ?? {}
    const output = bodies.flatMap((body) => shownItems(records(body.output), withheld))
    return { ...last, output, usage: withMoreTokens(last.usage, 'input_tokens', moreTokens) }
  },

  joinStreams: (withheld) => new ResponsesJoiner(withheld),
  isLastEvent: ({ type }) => LAST_EVENT.test(str(type) ?? ''),
  errorEvent: (error) => ({ type: 'response.failed', response: { status: 'failed', output: [], error } }),
  streamEnd: '',
}
