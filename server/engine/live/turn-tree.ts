import { must } from '@/server/common/control'
import { toolCallsOf } from '../log/message'
import { replyMark, type RequestSignature } from './signature'
import type { LiveTurn } from './turn'

/** An id at least this long is taken not to recur by chance. */
const DISTINCT_ID = 12

/** An agent in a loop gives one reply thousands of times. Without its prompt to go by, only the latest are weighed. */
const MOST_ALIKE = 200

/** The earlier turn that a request goes on from. */
export interface TurnLink {
  readonly parent: LiveTurn
  /** How many of the request's messages stand for the parent's prompt. */
  readonly length: number
  /** True if the message after those is the parent's reply. */
  readonly afterReply: boolean
}

function index(turns: Map<string, LiveTurn[]>, key: string, turn: LiveTurn): void {
  const known = turns.get(key)
  if (known) known.push(turn)
  else turns.set(key, [turn])
}

const hasFailed = ({ tail }: LiveTurn): boolean => tail.some((event) => event.kind === 'call' && event.error)

/** The turns of one session, and the search for the one that a request continues. */
export class TurnTree {
  readonly #byId = new Map<string, LiveTurn>()
  readonly #byPrompt = new Map<string, LiveTurn[]>()
  readonly #byLastMessage = new Map<string, LiveTurn[]>()
  readonly #byReply = new Map<string, LiveTurn[]>()
  readonly #parents = new Set<string>()

  /** `isOneAgents`: all its requests are known to be one agent's, so less evidence will do to link two of them. */
  constructor(private readonly isOneAgents: boolean) {}

  has(id: string): boolean {
    return this.#byId.has(id)
  }

  /** A turn whose parent is not known is left out, since nothing can go on from it. */
  add(turn: LiveTurn): void {
    const { id, parent, marks } = turn
    if (parent !== undefined && !this.has(parent)) return
    this.#byId.set(id, turn)
    if (parent !== undefined) this.#parents.add(parent)
    index(this.#byPrompt, marks.whole, turn)
    index(this.#byLastMessage, marks.last, turn)
    if (marks.reply !== undefined) index(this.#byReply, marks.reply, turn)
  }

  /** The turns from the root to this one. */
  pathTo(turn: LiveTurn): LiveTurn[] {
    const path = [turn]
    for (let { parent } = turn; parent !== undefined; parent = path.at(-1)?.parent)
      path.push(must(this.#byId.get(parent)))
    return path.reverse()
  }

  /** The turn that accounts for the most of the request. */
  find(signature: RequestSignature): TurnLink | undefined {
    const { messages } = signature
    const { first, summary } = signature.marks
    for (let length = messages.length; length > 0; length--) {
      const isReply = messages[length]?.role === 'assistant'
      const link = isReply ? this.#answered(signature, length, first) : this.#repeated(signature, length)
      // After a new summary the conversation starts anew, so that the summary is in its head, which no strategy removes.
      if (link) return link.parent.marks.summary === summary ? link : undefined
    }
    return undefined
  }

  /** Two attempts at one task begin with the same request, so a first request is a retry only after a failure. */
  #repeated({ prefixes }: RequestSignature, length: number): TurnLink | undefined {
    const parent = this.#byPrompt
      .get(must(prefixes[length]))
      ?.findLast((turn) => !this.#parents.has(turn.id) && (turn.parent !== undefined || hasFailed(turn)))
    return parent && { parent, length, afterReply: false }
  }

  #answered(
    { messages, keys, prefixes }: RequestSignature,
    length: number,
    first: string,
  ): TurnLink | undefined {
    const { parts } = must(messages[length])
    const [mark, whole, last] = [replyMark(parts), must(prefixes[length]), must(keys[length - 1])]
    const hasDistinctId = (toolCallsOf(parts)[0]?.id.length ?? 0) >= DISTINCT_ID
    const alike = [
      this.#byPrompt.get(whole),
      this.#byLastMessage.get(last)?.slice(-MOST_ALIKE),
      this.#byReply.get(mark)?.slice(-MOST_ALIKE),
    ]
    let best: { parent: LiveTurn; score: number } | undefined
    for (const parent of alike.flatMap((turns) => turns ?? [])) {
      const { marks } = parent
      const [isSamePrompt, isSameReply] = [marks.whole === whole, marks.reply === mark]
      const isSameTask = this.isOneAgents || marks.first === first
      const isSameEnd = marks.last === last && isSameTask
      const fits = isSameReply ? hasDistinctId || isSameTask : marks.reply === undefined && isSameEnd
      if (!isSamePrompt && !fits) continue
      const signs = [isSameReply, isSamePrompt, isSameEnd, !hasFailed(parent), !this.#parents.has(parent.id)]
      const score = signs.reduce((sum, sign) => sum * 2 + Number(sign), 0)
      if (score >= (best?.score ?? 0)) best = { parent, score }
    }
    return best && { parent: best.parent, length, afterReply: !hasFailed(best.parent) }
  }
}
