import type { CallEvent, MaskEvent, MessageEvent, PreambleEvent, ReplaceEvent } from './events'
import { textOf, type Item } from './message'
import type { UndoLog } from './undo-log'
import { differsByNumbers } from './volatile'

type Preamble = { system?: string | undefined; tools?: string | undefined }

const reasons = (item: Item): boolean => item.parts.some((part) => part.type === 'reasoning')

/** Reads off a log's text, event by event, what the skeleton needs in order to explain cache breaks without it. */
export class CacheClues {
  readonly #preambles = new Map<string, Preamble>()
  /** By lane: whether its latest message is a user's request. */
  readonly #asked = new Map<string, boolean>()

  constructor(
    private readonly itemOf: (id: string | undefined) => Item | undefined,
    private readonly undo: UndoLog,
  ) {}

  message({ lane, role, tag }: MessageEvent): void {
    this.undo.set(this.#asked, lane, role === 'user' && tag === undefined)
  }

  /** With thinking on, the first reply to a request has reasoning. Later ones need not. */
  thinking(call: CallEvent): boolean | undefined {
    const reply = this.#asked.get(call.lane) && call.origin !== 'edit' ? this.itemOf(call.reply) : undefined
    return reply && reasons(reply)
  }

  volatile(op: ReplaceEvent | MaskEvent | PreambleEvent): true | undefined {
    if (op.kind === 'mask') return differsByNumbers(this.#textOf(op.item), op.stub)
    if (op.kind === 'preamble') return this.#preamble(op)
    const [splice] = op.splices
    const inserted = splice?.insert[0]
    if (op.cause !== 'inferred' || !inserted || 'keep' in inserted) return undefined
    return differsByNumbers(this.#textOf(splice.remove[0]), textOf(inserted.parts))
  }

  #textOf(id: string | undefined): string | undefined {
    const item = this.itemOf(id)
    return item && textOf(item.parts)
  }

  /** Tools come first in a prompt, so if both change, they decide. */
  #preamble(event: PreambleEvent): true | undefined {
    const before = this.#preambles.get(event.lane) ?? {}
    const { system = before.system } = event
    const tools = event.tools ? JSON.stringify(event.tools) : before.tools
    this.undo.set(this.#preambles, event.lane, { system, tools })
    return tools === before.tools
      ? differsByNumbers(before.system, system ?? '')
      : differsByNumbers(before.tools, tools ?? '')
  }
}
