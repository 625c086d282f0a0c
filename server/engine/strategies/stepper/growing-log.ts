import { must } from '@/server/common/control'
import type { CountTokens } from '@/server/common/tokens'
import type { Context, Slot } from '../../log/context'
import type { Event, MessageEvent, ReplaceEvent, Transient } from '../../log/events'
import { foldOf, type Fold, type Full } from '../../log/fold'
import type { Lane, Log } from '../../log/log'
import { Measurer } from '../../log/measurer'
import { MANAGE_CONTEXT_TOOL } from '../../log/memory/acm'
import { text, toolCallsOf, type Item, type Tool } from '../../log/message'
import { insertedBy } from '../../log/numbering'
import type { EventNumber } from '../../log/numbers'
import type { Prompt } from '../../log/prompt'
import { Prompts } from '../../log/prompts'
import { render, type Rendered } from '../../log/render'
import type { RenderRules } from '../../log/render-rules'
import { UNCALIBRATED, type Bare, type SizedItem } from '../../log/skeleton'
import { BARE_PAIRING, FULL_PAIRING, Steps } from '../../log/steps'
import { syntaxOf, type Syntax } from '../../log/syntax/syntax'
import { describeTool, writeReply, writeResult } from '../../log/syntax/write'
import type { InsertedItemDraft, ReplaceDraft } from './drafts'

/** An event as its writer gives it. The log adds the id and the lane. */
export type Unplaced<E extends Event = Event> = E extends Event ? Omit<E, 'id' | 'lane'> : never

/** Far beyond any position in a log. */
const FIRST_SPARE_NUMBER = 1e9

/**
 * A log that is being written, folded as it grows: with its text for the model, and as sizes for a strategy.
 * A message's number is its position in the log, here and in the stored branch.
 */
export class GrowingLog {
  readonly events: Event[] = []
  readonly lanes: Lane[]
  /** How the lane's agent writes its actions. */
  readonly syntax: Syntax
  readonly steps: Steps<Full>
  readonly sizedSteps: Steps<Bare>
  /** The lane's messages that the strategy has not been given yet. */
  appended: SizedItem[] = []
  readonly #fold: Fold<Full>
  readonly #prompts: Prompts
  readonly #measurer: Measurer
  #made = 0
  #spare = FIRST_SPARE_NUMBER

  /** It starts with the events of `source` before `position`. New ids depend only on `prefix` and their order. */
  constructor(
    private readonly source: Log,
    position: EventNumber,
    readonly lane: string,
    readonly rules: RenderRules,
    private readonly prefix: string,
    readonly count: CountTokens,
    /** From the lane's calibration: the tokens of its model for each that `count` gives. */
    scale = 1,
  ) {
    this.#measurer = new Measurer({ events: [] }, count, source.header.model)
    this.lanes = [...source.lanes]
    this.syntax = syntaxOf(source, lane)
    const sized = source.lanes.map(({ id, kind, name, forkAfter }) => ({
      id,
      kind,
      name,
      startedBy: undefined,
      model: undefined,
      calibration: { ...UNCALIBRATED, scale },
      forkAfter:
        forkAfter === undefined ? undefined : source.events.findIndex((event) => event.id === forkAfter),
    }))
    this.#fold = foldOf(source)
    this.steps = new Steps(FULL_PAIRING, source.lanes)
    this.sizedSteps = new Steps(BARE_PAIRING, sized)
    this.#prompts = new Prompts(sized, { rules })
    for (const event of source.events.slice(0, position)) this.write(event)
  }

  get context(): Context<Full> {
    return this.#fold.lane(this.lane)
  }

  /** Asked for only once the lane has begun, since a fork's context is made at its fork point. */
  get prompt(): Prompt {
    return this.#prompts.lane(this.lane)
  }

  get slots(): readonly Slot<Full>[] {
    return this.context.slots
  }

  /** The number of the newest step. */
  get step(): number {
    return this.steps.replies(this.lane).length
  }

  get asLog(): Log {
    return { header: this.source.header, lanes: this.lanes, events: this.events }
  }

  render(transient?: readonly Transient[]): Rendered {
    return render(this.context, this.rules, transient)
  }

  newId(): string {
    return `${this.prefix}:${++this.#made}`
  }

  numberOf(id: string): number | undefined {
    return this.#measurer.numberOf(id)
  }

  /** The message or the inserted item with this id or number, whether it is visible or not. */
  item(name: string | number): Item | undefined {
    const entry = this.#measurer.numbered[typeof name === 'number' ? name : (this.numberOf(name) ?? -1)]
    return entry && 'parts' in entry ? entry : undefined
  }

  idOf(name: string | number): string {
    return must(this.item(name), `Item ${name}`).id
  }

  /** The lane's `manage_context` compactions so far. Summary n is the nth. */
  get archives(): ReplaceEvent[] {
    return this.events.filter(
      (event): event is ReplaceEvent =>
        event.kind === 'replace' && event.lane === this.lane && event.cause === 'manage_context',
    )
  }

  /** Writes a new event in the lane. */
  add<E extends Event>(event: Unplaced<E>, id = this.newId()): E {
    const placed = { ...event, id, lane: this.lane } as unknown as E
    this.write(placed)
    return placed
  }

  write(event: Event): void {
    const number = this.events.length
    this.#fold.apply(event)
    this.events.push(event)
    this.steps.apply(event)
    // A lane that was added since the start is auxiliary, and no strategy needs its sizes.
    if (!this.source.lanes.some(({ id }) => id === event.lane)) return
    this.#measurer.adopt(event, number)
    const inserted =
      event.kind === 'replace' ? event.splices.flatMap((splice) => insertedBy<Full>(splice)) : []
    for (const [index, item] of inserted.entries()) {
      this.#measurer.adopt({ ...item, kind: 'item', lane: event.lane }, index === 0 ? number : this.#spare++)
    }
    const sized = this.#measurer.event(event, number)
    this.#prompts.apply(sized)
    this.sizedSteps.apply(sized)
    if (sized.kind === 'message' && event.lane === this.lane) this.appended.push(sized)
  }

  /** Offers the tools that are not on offer yet. An agent that writes its actions reads of them in its system prompt. */
  offer(wanted: readonly Tool[]): void {
    const { syntax } = this
    const { tools = [], system = '' } = this.context
    if (syntax.form === 'tools') {
      const missing = wanted.filter(({ name }) => !tools.some((tool) => tool.name === name))
      if (missing.length > 0) this.add({ kind: 'preamble', tools: [...tools, ...missing] })
      return
    }
    const missing = wanted.map((tool) => describeTool(syntax, tool)).filter((said) => !system.includes(said))
    if (missing.length > 0)
      this.add({ kind: 'preamble', system: [system, ...missing].join('\n\n').trimStart() })
  }

  /** The draft may name an item by its id or by its number. */
  replace({ cause, splices: drafts, by, trigger }: ReplaceDraft<string | number>): void {
    const splices = drafts.map(({ remove, insert }) => ({
      remove: remove.map((item) => this.idOf(item)),
      insert: insert.map((draft) => this.#itemOf(draft, insert)),
    }))
    this.add({ kind: 'replace', cause, splices, by: by === undefined ? undefined : this.idOf(by), trigger })
  }

  #itemOf(draft: InsertedItemDraft<string | number>, siblings: readonly InsertedItemDraft<unknown>[]): Item {
    const { role, tag, text: said, answers } = draft
    const id = this.newId()
    if (role === 'user') return { id, role, tag, parts: [text(said)] }
    const call = { id: `call_${this.events.length}`, name: MANAGE_CONTEXT_TOOL.name, fields: {} }
    if (role === 'assistant') return { id, role, parts: writeReply(this.syntax, '', call) }
    const reply = answers === undefined ? undefined : this.item(answers)
    const callId = siblings.some((other) => other.role === 'assistant')
      ? call.id
      : toolCallsOf(reply?.parts ?? []).find(({ name }) => name === call.name)?.id
    return { id, ...writeResult(this.syntax, call.name, callId, said), tag }
  }

  /** The size that a message would have as the next event. */
  size(message: MessageEvent): SizedItem {
    this.#measurer.adopt(message, this.events.length)
    const sized = this.#measurer.event(message, this.events.length)
    return must(sized.kind === 'message' ? sized : undefined)
  }
}
