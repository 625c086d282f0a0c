import { hashText } from '@/server/common/hash'
import { hashItem } from '../log/item-hash'
import { textOf, toolCallsOf, toolResultOf, type Part } from '../log/message'
import type { AskedMessage } from './prompts'

/** A caller that keeps its messages between requests pays for hashing each of them once. */
const keys = new WeakMap<readonly Part[], string>()
const extensions = new WeakMap<readonly Part[], { readonly before: string; readonly after: string }>()
const gists = new WeakMap<readonly Part[], string>()

function keyOf(message: AskedMessage): string {
  const { parts } = message
  let key = keys.get(parts)
  if (key === undefined) {
    const ids = [toolResultOf(parts)?.callId, ...toolCallsOf(parts).map(({ id }) => id)]
    keys.set(parts, (key = hashText(hashItem(message) + ids.join())))
  }
  return key
}

/** The digest of a list, from that of all but its last message. */
function extended(before: string, message: AskedMessage): string {
  const known = extensions.get(message.parts)
  if (known?.before === before) return known.after
  const after = hashText(before + keyOf(message))
  extensions.set(message.parts, { before, after })
  return after
}

export const spokenIn = (parts: readonly Part[]): string =>
  textOf(parts.filter(({ type }) => type === 'text'))

/** The same for a reply and for the forms in which agents send it back: trimmed, or without its reasoning. */
export function replyMark(parts: readonly Part[]): string {
  let gist = gists.get(parts)
  if (gist === undefined) {
    const calls = toolCallsOf(parts).map(({ id, name }) => `${id} ${name}`)
    const said = calls.join() || (spokenIn(parts).split('</think>').at(-1) ?? '').replace(/\s+/g, '')
    gists.set(parts, (gist = hashText(said)))
  }
  return gist
}

/** Digests of a request's messages. */
export class RequestSignature {
  /** One for each message. */
  readonly keys: readonly string[]
  /** The nth is of the first n messages. */
  readonly prefixes: string[] = ['']

  constructor(readonly messages: readonly AskedMessage[]) {
    this.keys = messages.map(keyOf)
    for (const message of messages) this.prefixes.push(extended(this.prefixes.at(-1) ?? '', message))
  }

  /** `first` is of all that comes before the first reply, which holds the task. `summary` is of the last summary, if there is one. */
  get marks(): { whole: string; first: string; last: string; summary: string | undefined } {
    const head = this.messages.findIndex(({ role }) => role === 'assistant')
    const whole = this.prefixes.at(-1) ?? ''
    const summary = this.keys[this.messages.findLastIndex(({ tag }) => tag === 'summary')]
    return { summary, whole, first: this.prefixes[head] ?? whole, last: this.keys.at(-1) ?? '' }
  }
}
