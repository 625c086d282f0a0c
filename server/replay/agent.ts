import {
  MANAGE_CONTEXT_TOOL,
  text,
  toolResultOf,
  type CallEvent,
  type MessageEvent,
  type Part,
} from '@/server/engine/log'
import type { GrowingLog, TextLane, Unplaced } from '@/server/engine/strategies'
import { releasesOf, type ChatOptions } from '@/server/inference/backend'
import { OVERFLOW, Stop, type Caller } from './caller'
import { prepareCall, type CallPreparation } from './prepare'
import { callRecord } from './record'
import type { RolloutSoFar } from './results'
import { requestsOf, type ToolRequest } from './tools/actions'
import { answerRequest, type SourcedAnswer, type ToolSources } from './tools/environment'

export interface AgentSetup {
  readonly key: string
  readonly log: GrowingLog
  readonly lane: TextLane
  readonly preparation: CallPreparation
  readonly caller: Caller
  readonly sources: ToolSources
  readonly options: ChatOptions
  readonly maxSteps: number
  /** A larger prompt is an overflow, whatever the server would take. */
  readonly maxPromptTokens: number
  /** What a user says after each final answer, in turn. */
  readonly followUps: readonly string[]
  onNews(news: Partial<Pick<RolloutSoFar, 'state' | 'steps' | 'parts'>>): void
  onStep(): Promise<void>
}

function observation(
  request: ToolRequest,
  { content, isError, answeredBy, extra }: SourcedAnswer,
): Unplaced<MessageEvent> {
  const base = { kind: 'message', answeredBy, extra } as const
  if (request.written !== undefined) return { ...base, role: 'user', tag: 'observation', parts: content }
  const result: Part = { type: 'tool_result', callId: request.id, name: request.name, content, isError }
  return { ...base, role: 'tool', parts: [result] }
}

/** The loop: ready the context, ask the model, answer what it asks for. */
export class Agent {
  steps = 0
  readonly notes = new Set<string>()
  readonly #followUps: string[]
  /** The latest reply with credentials in place of its labels, if the model was sent any. */
  #restored: readonly Part[] | undefined

  constructor(private readonly setup: AgentSetup) {
    this.#followUps = [...setup.followUps]
  }

  /** Returns when the model has finished, and otherwise throws `Stop`. `open` is a reply that is not yet answered. */
  async run(open: MessageEvent | undefined): Promise<void> {
    for (let reply = open ?? (await this.#step()); await this.#respond(reply); reply = await this.#step()) {
      await this.setup.onStep()
    }
  }

  async #step(): Promise<MessageEvent> {
    const { key, log, lane, preparation, caller, sources, options, onNews } = this.setup
    if (this.steps >= this.setup.maxSteps) throw new Stop({ exitReason: 'step limit' })
    sources.clock.secondsLeft()
    onNews({ state: 'writing', parts: [] })
    lane.transient = await sources.sessions.transient(
      `${key}/shown/${this.steps}`,
      await prepareCall(lane, preparation),
    )
    const transient = lane.transient.length > 0 ? [...lane.transient] : undefined
    if (lane.tokens > this.setup.maxPromptTokens) {
      const error = `The prompt of about ${lane.tokens} tokens is over the budget of ${lane.budget}. It was not sent.`
      log.add({ kind: 'call', model: caller.endpoint.model, status: 'overflow', error, transient })
      throw new Stop(OVERFLOW)
    }
    const answer = await caller.chat(log.render(transient), {
      ...options,
      released: releasesOf(log.events, log.lane),
      onParts: (parts) => onNews({ parts }),
    })
    const call = { ...callRecord(caller.endpoint, options, answer), transient }
    if (answer.outcome === 'overflow') {
      log.add<CallEvent>(call)
      throw new Stop(OVERFLOW)
    }
    const { parts, endTime: time } = answer
    this.#restored = answer.restored
    const id = log.newId()
    log.add<CallEvent>({ ...call, reply: id })
    const reply = log.add<MessageEvent>({ kind: 'message', role: 'assistant', parts, time }, id)
    for (const note of answer.notes) this.notes.add(note)
    onNews({ steps: ++this.steps, parts })
    // A reply that was cut off must not be run as a command, or taken as the final answer.
    if (answer.finishReason === 'length') throw new Stop({ exitReason: 'reply limit' })
    return reply
  }

  /** False if nothing follows the reply. */
  async #respond(reply: MessageEvent): Promise<boolean> {
    const { key, log, sources } = this.setup
    const read = (parts: readonly Part[]): ToolRequest[] =>
      sources.sandbox?.requestsOf(parts, log.syntax) ?? requestsOf(parts, log.syntax)
    const answered = new Set(
      log.events
        .slice(log.numberOf(reply.id))
        .map((event) => event.kind === 'message' && toolResultOf(event.parts)?.callId),
    )
    const requests = read(reply.parts).filter(({ id }) => !answered.has(id))
    if (requests.length === 0) return this.#followUp(sources.recording.followUp())

    this.setup.onNews({ state: 'using a tool' })
    // manage_context also archives the results of the reply's other calls, so those are answered first.
    const isLate = ({ name }: ToolRequest): number => Number(name === MANAGE_CONTEXT_TOOL.name)
    const restored = this.#restored && read(this.#restored)
    const done: [ToolRequest, MessageEvent][] = []
    for (const [index, request] of requests.toSorted((a, b) => isLate(a) - isLate(b)).entries()) {
      const meant = restored?.[requests.indexOf(request)]
      const answer =
        (await answerRequest(sources, `${key}/tool/${this.steps}/${index}`, request, reply, meant)) ??
        this.#heldBack()
      if (!answer) return false
      const result = this.#observe(observation(request, answer))
      if (answer.answeredBy === 'pleat' && !answer.isError) done.push([request, result])
    }
    for (const [request, result] of done) sources.sessions.settle(request, reply, result)
    return true
  }

  /** A call that would end the run, such as `submit`, is a final answer too, and the next follow-up answers it. */
  #heldBack(): SourcedAnswer | undefined {
    const said = this.#followUps.shift()
    return said === undefined ? undefined : { content: [text(said)], answeredBy: 'pleat' }
  }

  /** The recorded user was answering a different reply, so their message is marked as stale. */
  #followUp(recorded: readonly MessageEvent[]): boolean {
    for (const { role, parts, tag } of recorded)
      this.#observe({ kind: 'message', role, parts, tag, answeredBy: 'stale' })
    if (recorded.length > 0) return true
    const said = this.#followUps.shift()
    if (said !== undefined) this.#observe({ kind: 'message', role: 'user', parts: [text(said)] })
    return said !== undefined
  }

  #observe(message: Unplaced<MessageEvent>): MessageEvent {
    const { log, lane } = this.setup
    return lane.append({ ...message, id: log.newId(), lane: log.lane })
  }
}
