import { must } from '@/server/common/control'
import {
  Context,
  LaneWriter,
  LogBuilder,
  MAIN_LANE,
  toolResultOf,
  type Header,
  type Lane,
  type Log,
} from '@/server/engine/log'
import { defined } from '../chat/json'
import type { ItemDraft } from '../chat/message'
import { withServerWork } from '../hosted/server-work'
import { lengthOf, pathOf, type PromptNode } from './prompts'
import type { LoggedRequest } from './request'
import { Threader } from './threader'
import { LaneTracker } from './track'
import { lastingBefore, lastingLike, type LastingPrompt } from './transient'
import type { LinkedRequest, RequestTree } from './turn'

/** The fidelity is worked out from the requests, and so is the model unless it is given. */
export type RunHeader = Omit<Header, 'fidelity'>

/** Which of a turn's followers continues its lane. Every other follower gets a new lane. */
interface Succession {
  /** The latest turn that descends from this one. */
  readonly latest: number
  /** The turn that continues from the same prompt, if no turn continues from the reply. */
  readonly retry: LinkedRequest | undefined
  readonly heir: LinkedRequest | undefined
  /** The answer to this prompt, from this call or a retry, in the whole request that came next. */
  readonly returned: PromptNode | undefined
}

/** Where a conversation forks, the branch that the agent was on last keeps the lane. */
function successions(turns: readonly LinkedRequest[]): Map<LinkedRequest, Succession> {
  const found = new Map<LinkedRequest, Succession>()
  const latest = (turn: LinkedRequest | undefined): number => (turn ? must(found.get(turn)).latest : -1)
  for (const turn of turns.toReversed()) {
    const followers = turn.followers
      .filter(({ isSummariser }) => !isSummariser)
      .sort((a, b) => latest(b) - latest(a))
    const heir = followers.find(({ link }) => link?.afterReply)
    const [first] = followers
    const retry = first === heir ? undefined : first
    const sentBack = heir?.request.cutShort === undefined ? heir?.link?.returned : undefined
    const returned = retry && retry.prompt === turn.prompt ? found.get(retry)?.returned : sentBack
    found.set(turn, { latest: Math.max(turn.index, latest(first)), heir, retry, returned })
  }
  return found
}

/** The main conversation is the one during which the others, such as sub-agents, take place. */
export function mainConversation(turns: readonly LinkedRequest[]): RequestTree | undefined {
  const firsts = turns.filter(({ link, isSummariser }) => !link && !isSummariser)
  const rank = ({ request, conversation, index }: LinkedRequest): number => {
    const standing = request.scope?.kind === 'auxiliary' ? 0 : request.scope || conversation.startedBy ? 1 : 2
    return standing * 2 ** 32 + must(conversation.turns.at(-1)).index - index
  }
  const best = firsts.reduce<LinkedRequest | undefined>(
    (a, b) => (a && rank(a) >= rank(b) ? a : b),
    undefined,
  )
  return best?.request.scope?.kind === 'auxiliary' ? undefined : best?.conversation
}

class RunWriter {
  readonly log = new LogBuilder()
  readonly #successions: Map<LinkedRequest, Succession>
  readonly #main: RequestTree | undefined
  /** For each turn not yet written, its lane, with the context that the turn starts from. */
  readonly #tracks = new Map<LinkedRequest, LaneTracker>()
  readonly #replyIds = new Map<LinkedRequest, string>()

  constructor(turns: readonly LinkedRequest[]) {
    this.#successions = successions(turns)
    this.#main = mainConversation(turns)
    for (const turn of turns) this.#write(turn)
  }

  #write(turn: LinkedRequest): void {
    const { request } = turn
    const { retry, heir } = must(this.#successions.get(turn))
    let track = this.#tracks.get(turn) ?? this.#open(turn)
    this.#tracks.delete(turn)

    const { prompt, last, transient } = this.#lasting(turn, track)
    track.show(request, last ? [...pathOf(prompt), last] : pathOf(prompt))
    track.transient = transient
    const call = transient.length > 0 ? { ...request.call, transient } : request.call

    if (!turn.reply || !request.reply || (retry && !turn.followers.some(({ link }) => link?.afterReply))) {
      track.discard(call, turn.reply)
      this.#hand(turn, false, track, retry)
      return
    }
    this.#hand(turn, false, track, retry)
    if (retry) track = this.#fork(track, turn)
    this.#replyIds.set(turn, track.reply(call, request.reply, turn.reply, heir?.link?.returned?.content))
    track.addUnsent(unsentResults(turn, heir))
    this.#hand(turn, true, track, heir)
  }

  #lasting(turn: LinkedRequest, track: LaneTracker): LastingPrompt {
    const { prompt, request } = turn
    if (request.call.transient || request.cutShort !== undefined) return { prompt, transient: [] }
    const { returned } = must(this.#successions.get(turn))
    return returned ? lastingBefore(prompt, returned) : lastingLike(prompt, track.transient)
  }

  /** Gives a lane to each follower that starts at this point. */
  #hand(
    turn: LinkedRequest,
    afterReply: boolean,
    track: LaneTracker,
    successor: LinkedRequest | undefined,
  ): void {
    for (const follower of turn.followers) {
      if (follower.link?.afterReply !== afterReply) continue
      this.#tracks.set(follower, follower === successor ? track : this.#fork(track, follower))
    }
  }

  #fork(track: LaneTracker, turn: LinkedRequest): LaneTracker {
    const isAuxiliary = turn.isSummariser || track.lane.kind === 'auxiliary'
    return track.fork(this.#lane(turn, isAuxiliary ? 'auxiliary' : 'rewind'))
  }

  #open(turn: LinkedRequest): LaneTracker {
    if (turn.conversation === this.#main)
      return new LaneTracker(this.log.main, { id: MAIN_LANE, kind: 'main' })
    const caller = turn.conversation.startedBy
    const kind = turn.isSummariser ? 'auxiliary' : (turn.request.scope?.kind ?? 'subagent')
    const lane = defined({ ...this.#lane(turn, kind), startedBy: caller && this.#replyIds.get(caller) })
    this.log.lanes.push(lane)
    return new LaneTracker(new LaneWriter(this.log, lane.id, new Context()), lane)
  }

  #lane({ request, isSummariser }: LinkedRequest, kind: Lane['kind']): Lane {
    const id = this.log.uniqueId(request.call.id === undefined ? kind : `${kind}:${request.call.id}`)
    return defined({
      id,
      kind,
      name: isSummariser ? 'summariser' : kind === 'rewind' ? undefined : request.agent,
    })
  }
}

const callIdOf = (item: ItemDraft): string | undefined => toolResultOf(item.parts)?.callId

/** The tool results that a summariser was given after the turn's reply. */
function summarisedResults({ followers }: LinkedRequest): ItemDraft[] {
  const summariser = followers.find(({ isSummariser }) => isSummariser)
  const path = pathOf(summariser?.prompt).slice(summariser?.link?.returned?.length ?? Infinity)
  return path.map(({ item }) => item).filter(({ role }) => role === 'tool')
}

/** The results of a turn's tool calls, if the run ended, or the step was compacted, before any request held them. */
function unsentResults(turn: LinkedRequest, heir: LinkedRequest | undefined): readonly ItemDraft[] {
  const results = turn.request.results ?? summarisedResults(turn)
  if (!heir || results.length === 0) return results
  const { compaction, cutShort } = heir.request
  const mayLack = compaction || cutShort !== undefined || lengthOf(heir.prompt) <= lengthOf(turn.prompt) + 1
  if (heir.link?.returned || !mayLack) return []
  const sent = new Set(pathOf(heir.prompt).map(({ item }) => callIdOf(item)))
  return results.filter((item) => !sent.has(callIdOf(item)))
}

/** One of a threader's runs as its client sent it. Folding it gives back each request that was not cut short. */
export function writeClientRun(turns: readonly LinkedRequest[], header: RunHeader): Log {
  const { log } = new RunWriter(turns)
  const gaps = [...new Set(turns.flatMap(({ request }) => request.cutShort ?? []))]
  const caveats = [...gaps, ...(header.caveats ?? [])]
  const first = log.events.find((event) => event.kind === 'call' && event.lane === MAIN_LANE && event.model)
  return log.finish(
    defined({
      ...header,
      fidelity: gaps.length > 0 ? 'partial' : 'captured',
      caveats: caveats.length > 0 ? caveats : undefined,
      model: header.model ?? (first?.kind === 'call' ? first.model : undefined),
    }),
  )
}

/** The same, less what its server hid. */
export const writeRun = (turns: readonly LinkedRequest[], header: RunHeader): Log =>
  withServerWork(writeClientRun(turns, header))

/** The log of requests that are known to be one run. */
export function threadRun(requests: Iterable<LoggedRequest>, header: RunHeader): Log {
  const threader = new Threader()
  for (const request of requests) threader.add({ ...request, session: '' })
  return writeRun(threader.runs.get('') ?? [], header)
}
