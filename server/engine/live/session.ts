import { LRUCache } from 'lru-cache'
import { appendOnly } from '../strategies/append-only'
import { LiveConversation } from './conversation'
import { LiveExchange, type LiveHelpers } from './exchange'
import type { AskedPrompt, EditedPrompt } from './prompts'
import type { LiveSetup } from './setup'
import { RequestSignature } from './signature'
import type { LiveMode, LiveTurn } from './turn'
import { TurnTree, type TurnLink } from './turn-tree'

/** An agent, its sub-agents and its side requests. Any other is built again from its turns when it is needed. */
const OPEN_CONVERSATIONS = 16

const UNMANAGED = { strategy: appendOnly, params: {} }

export interface LiveSessionSetup extends LiveSetup {
  /** The turns of a session that is being resumed, in order. */
  readonly turns?: readonly LiveTurn[] | undefined
  /** Set it if the requests are not known to be one agent's. */
  readonly mayHoldStrangers?: boolean | undefined
  /** Hears of each conversation that the session lets go of. */
  readonly onClosed?: ((conversation: LiveConversation) => void) | undefined
}

export interface ExchangeOrder {
  /** Unique among all turns that will be stored together. */
  readonly id: string
  readonly helpers: LiveHelpers
  readonly signature?: RequestSignature | undefined
  /** The default is that of the turn which the request continues. */
  readonly mode?: LiveMode | undefined
  /** False for a request that must not be offered tools. */
  readonly takesTools?: boolean | undefined
}

/**
 * Runs a strategy for an agent that sends its whole history with each request. It follows the agent through
 * retries, rewinds, compactions and sub-agents, and works only on what is new.
 */
export class LiveSession {
  readonly #tree: TurnTree
  /** By the id of the last turn of each. */
  readonly #open: LRUCache<string, LiveConversation>
  #made = 0
  #last: { readonly conversation: LiveConversation; readonly prompt: EditedPrompt } | undefined

  constructor(private readonly setup: LiveSessionSetup) {
    this.#tree = new TurnTree(!setup.mayHoldStrangers)
    this.#open = new LRUCache({
      max: OPEN_CONVERSATIONS,
      dispose: (conversation, _id, reason) => reason === 'evict' && setup.onClosed?.(conversation),
    })
    for (const turn of setup.turns ?? []) this.#tree.add(turn)
  }

  /**
   * The context to send in place of `asked`. If the model's reply calls one of `addedTools`, put the reply in the
   * history as usual and leave that call unanswered: the next context holds its result.
   */
  async next(asked: AskedPrompt, helpers: LiveHelpers = {}): Promise<EditedPrompt & { notes: string[] }> {
    const exchange = this.open(asked, { id: `turn${++this.#made}`, helpers })
    await exchange.start()
    const turn = exchange.turn()
    this.keep(turn, exchange.conversation)
    this.#last = { conversation: exchange.conversation, prompt: exchange.prompt }
    return { ...exchange.prompt, notes: turn.notes }
  }

  /** Takes the server's count of the prompt that `next` gave last. */
  counted(promptTokens: number): void {
    this.#last?.conversation.calibrate(promptTokens, this.#last.prompt.transient)
  }

  has(turnId: string): boolean {
    return this.#tree.has(turnId)
  }

  find(signature: RequestSignature): TurnLink | undefined {
    return this.#tree.find(signature)
  }

  /** For a caller that sends the request itself. `keep` the exchange's turn when it has been answered. */
  open(asked: AskedPrompt, order: ExchangeOrder): LiveExchange {
    const { id, helpers, signature = new RequestSignature(asked.messages), takesTools = true } = order
    const found = this.find(signature)
    const mode = order.mode ?? found?.parent.mode ?? 'managed'
    const link = mode === 'untouched' && found?.parent.mode !== 'untouched' ? undefined : found
    const { strategy } = this.setup
    const setup = mode === 'untouched' ? { ...this.setup, strategy: UNMANAGED } : this.setup
    let conversation = link && this.#open.get(link.parent.id)
    if (link) this.#open.delete(link.parent.id)
    if (!conversation) {
      conversation = new LiveConversation(setup, id, asked.model, asked.time ?? Date.now())
      if (link) conversation.restore(this.#tree.pathTo(link.parent))
    }
    const offered = takesTools && mode !== 'untouched' ? (strategy.strategy.tools ?? []) : []
    return new LiveExchange(conversation, { id, asked, signature, link, mode, offered, helpers })
  }

  /** Lets later requests go on from a turn. Without its conversation, that is built again if one does. */
  keep(turn: LiveTurn, conversation?: LiveConversation): void {
    this.#tree.add(turn)
    if (conversation) this.#open.set(turn.id, conversation)
  }

  close(): void {
    for (const conversation of this.#open.values()) this.setup.onClosed?.(conversation)
    this.#open.clear()
  }
}
