import { isSameValue, type Part, type ToolCallPart, type ToolResultPart } from '@/server/engine/log'

/**
 * Pairs the calls and results of one conversation, read in order. A call with no id gets `call_N`, a result with
 * no id answers the oldest open call of the latest step (of its own name, if it has one), and results get their
 * tool's name.
 */
export class CallLinker {
  readonly #names = new Map<string, string>()
  #open: ToolCallPart[] = []
  #calls = 0

  link<T extends { readonly role: string; readonly parts: Part[] }>(item: T): T {
    return Object.assign({}, item, { parts: this.linkParts(item.parts) })
  }

  /** Gives `known`, an earlier result, if this one would be the same. */
  linkParts(parts: readonly Part[], known?: Part[]): Part[] {
    if (parts.some((part) => part.type === 'tool_call')) this.#open = []
    const linked = parts.map((part) => {
      if (part.type === 'tool_call') return this.#call(part)
      return part.type === 'tool_result' ? this.#result(part) : part
    })
    return known && isSameValue(linked, known) ? known : linked
  }

  /** Gives the function that goes back to this place in the conversation. Call that only once. */
  checkpoint(): () => void {
    const [open, calls] = [this.#open.slice(), this.#calls]
    return () => {
      this.#open = open
      this.#calls = calls
    }
  }

  #call(part: ToolCallPart): ToolCallPart {
    this.#calls++
    const call = part.id === '' ? { ...part, id: `call_${this.#calls}` } : part
    this.#names.set(call.id, call.name)
    this.#open.push(call)
    return call
  }

  #result(part: ToolResultPart): ToolResultPart {
    const call =
      part.callId === undefined
        ? (this.#open.find(({ name }) => name === part.name) ?? this.#open[0])
        : this.#open.find(({ id }) => id === part.callId)
    this.#open = this.#open.filter((other) => other !== call)
    const callId = part.callId ?? call?.id
    if (callId === undefined) return part
    const name = part.name ?? call?.name ?? this.#names.get(callId)
    return Object.assign({}, part, name === undefined ? { callId } : { callId, name })
  }
}
