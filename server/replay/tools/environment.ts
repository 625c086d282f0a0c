import { z } from 'zod'
import {
  text,
  toolResultOf,
  type Answerer,
  type Extra,
  type MessageEvent,
  type Tool,
} from '@/server/engine/log'
import type { Journal, Question } from '@/server/store/journal'
import type { AgentClock } from '../agent-clock'
import { Stop } from '../caller'
import type { RolloutSandbox } from '../sandboxed/rollout-sandbox'
import { isFinal, requestKey, type ToolRequest } from './actions'
import { toolFor, type McpSession, type Observation } from './mcp'
import type { Recording } from './recording'
import type { Sessions } from './sessions'
import { argumentsOf, InvalidCall } from './tool'

export interface SourcedAnswer extends Observation {
  readonly answeredBy: Answerer
  readonly extra?: Extra | undefined
}

export interface ToolSources {
  readonly sessions: Sessions
  readonly recording: Recording
  readonly mcp: McpSession | undefined
  readonly sandbox: RolloutSandbox | undefined
  readonly clock: AgentClock
  /** The MCP server's. */
  readonly liveTools: readonly Tool[]
  /** True for a tool that the model was offered. */
  isOffered(tool: string): boolean
  readonly journal: Journal
  /** Puts a question to a person. It throws `Waiting` until they have answered. */
  ask(key: string, question: Question): ReturnType<Journal['ask']>
}

const GIVE = { id: 'result', label: 'Send this result', input: 'Result' }
const END = { id: 'stop', label: 'End this rollout' }
const REPEAT = { id: 'repeat', label: 'Call it again' }

export const UNANSWERED = { exitReason: 'unanswered tool call' }

const WITHHELD: SourcedAnswer = {
  content: [
    text('Error: this call was not run, since it holds the label of a credential that is withheld from you.'),
  ],
  isError: true,
  answeredBy: 'pleat',
}

const shown = (request: ToolRequest): string => request.written ?? `${request.name} ${request.arguments}`

function contentOf({ parts }: MessageEvent): Observation {
  const said = parts.filter((part) => part.type === 'text' || part.type === 'image')
  return toolResultOf(parts) ?? { content: said }
}

function fromPerson({ choice, text: said }: { choice: string; text: string }): SourcedAnswer {
  if (choice === END.id) throw new Stop(UNANSWERED)
  return { content: [text(said)], answeredBy: 'person' }
}

/** Marks a call as sent before sending it, so that a call whose answer was lost is known, and is not sent unasked. */
async function live(
  sources: ToolSources,
  mcp: McpSession,
  key: string,
  tool: Tool,
  request: ToolRequest,
): Promise<SourcedAnswer> {
  const { journal } = sources
  const fields = argumentsOf(request, z.record(z.string(), z.unknown()))
  for (let attempt = 1; ; attempt++) {
    const tried = `${key}/${attempt}`
    const stored = await journal.read<Observation>(tried)
    if (stored) return { ...stored, answeredBy: 'mcp' }
    if ((await journal.read(`${tried}/sent`)) === undefined) await mcp.connect()
    if (await journal.begin(`${tried}/sent`))
      return { ...(await journal.once(tried, () => mcp.call(tool.name, fields))), answeredBy: 'mcp' }
    const answer = await sources.ask(`${tried}/lost`, {
      title: `This call was sent to “${mcp.name}”, and its answer was lost. It may have run.`,
      detail: shown(request),
      choices: [GIVE, REPEAT, END],
    })
    if (answer.choice !== REPEAT.id) return fromPerson(answer)
  }
}

/** After a crash the call is run again for the state that it makes, and the model keeps the answer that it had. */
async function inSandbox(
  { journal, clock }: ToolSources,
  sandbox: RolloutSandbox,
  key: string,
  request: ToolRequest,
): Promise<SourcedAnswer | undefined> {
  const start = performance.now()
  const fresh = await sandbox.perform(request, clock.secondsLeft())
  const seconds = (performance.now() - start) / 1000
  const answer = await journal.once(`${key}/sandbox`, () => ({ ...fresh, seconds }))
  clock.addCommand(answer.seconds)
  if (answer.isFinal) return undefined
  const extra = answer.isInvalid ? { invalidCall: true } : undefined
  return { content: [text(answer.text)], isError: answer.isError, extra, answeredBy: 'sandbox' }
}

/**
 * Answers a request from the first source that can: Pleat's own tools, the sandbox, the recording while the calls match
 * it, the MCP server, the same call anywhere in the recording, and a person. Undefined where the request ends the run.
 * `meant` is the request with credentials in place of its labels. It is only looked up in the recording.
 */
export async function answerRequest(
  sources: ToolSources,
  key: string,
  request: ToolRequest,
  reply: MessageEvent,
  meant = request,
): Promise<SourcedAnswer | undefined> {
  const own = await sources.sessions.call(key, request, reply)
  if (own) return { content: [text(own.text)], isError: own.isError, extra: own.extra, answeredBy: 'pleat' }

  const recorded = sources.recording.answer(meant)
  const tool = toolFor(request, sources.liveTools)
  // With the label, a tool could write it over the real value.
  const isWithheld = requestKey(meant) !== requestKey(request)
  const { sandbox } = sources
  const isMadeUp = !recorded && !tool && !sources.isOffered(request.name) && !isFinal(request)
  if (sandbox && (sandbox.has(request.name) || isMadeUp))
    return isWithheld ? WITHHELD : inSandbox(sources, sandbox, key, request)
  if (recorded && !recorded.stale) return { ...contentOf(recorded.result), answeredBy: 'recording' }
  if (isFinal(request)) return undefined

  if (tool && isWithheld && !recorded) return WITHHELD
  if (tool && sources.mcp && !isWithheld) {
    return live(sources, sources.mcp, key, tool, request).catch((error: unknown): SourcedAnswer => {
      if (!(error instanceof InvalidCall)) throw error
      return { content: [text(`Error: ${error.message}`)], isError: true, answeredBy: 'pleat' }
    })
  }
  if (recorded) return { ...contentOf(recorded.result), answeredBy: 'stale' }
  const title = 'The recording has no result for this call. What does it return?'
  return fromPerson(
    await sources.ask(`${key}/unknown`, { title, detail: shown(request), choices: [GIVE, END] }),
  )
}
