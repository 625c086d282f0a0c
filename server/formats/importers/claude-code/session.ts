import { isDeepStrictEqual } from 'node:util'
import { group } from 'd3-array'
import { textOf, type Header } from '@/server/engine/log'
import { readContent } from '../../chat/content'
import {
  count,
  isRecord,
  keyword,
  label,
  num,
  record,
  records,
  str,
  timestamp,
  unread,
  type JsonRecord,
} from '../../chat/json'
import type { Warn } from '../../importer'
import type { Run } from '../../shared/run'
import { FileOrder } from '../../threads/file-order'
import { nameFrom } from '../../threads/naming'
import { Thread } from '../../threads/thread'
import { writeThreads, type ThreadWriter } from '../../threads/write'
import { Chain, type DelegatingCall } from './chain'
import { shareOutputCount } from './output-counts'
import { RequestLines } from './requests'

/** The agent under whose id recent versions log each call that they make for themselves. */
export const SIDE_CALLS = 'model-calls'

/** Agents that Claude Code runs for its own purposes, by the start of their id. */
const AUXILIARY = [
  ['acompact', 'Summariser'],
  ['aprompt_suggestion', 'Prompt suggestion'],
  ['aside_question', 'Side question'],
  [`${SIDE_CALLS}:compact`, 'Summariser'],
  [SIDE_CALLS, 'Side call'],
] as const

/** How many earlier lines with one uuid a line is compared with. */
const MOST_WRITINGS = 8

const NOT_A_PROMPT = /^\s*(<[a-z_-]+>|Caveat: |\[Request interrupted)/
const NO_SYSTEM_PROMPT = 'Claude Code did not log the system prompt, the tool definitions or most reminders.'
const SHARED_OUTPUT =
  "stream-json gives only the total of the main agent's output tokens, so each reply's share is by its length."
const LOW_OUTPUT =
  "stream-json counts a sub-agent's output as each reply begins, so Pleat estimates it from the reply's length."

/** The lines of a session and of its sub-agents, sorted into chains. */
export class Session {
  readonly #order = new FileOrder()
  readonly #chains = this.#order.map<string, Chain>()
  /** Each chain, with the file that it began in. */
  readonly #begun: { readonly chain: Chain; readonly file: string }[] = []
  readonly #waiting: JsonRecord[] = []
  readonly #requests = new RequestLines(this.#order)
  readonly #writings = this.#order.map<string, { time: unknown; id: unknown; content: unknown }[]>()
  /** When each session id was first written. A fork's copied lines are older than its own first one. */
  readonly #opened = this.#order.map<unknown, number>()
  readonly #caveats = new Set<string>()
  readonly #chainOfLine = this.#order.map<string, Chain>()
  /** The id of the tool call that started each agent, and the agents that have one. */
  readonly #callOfAgent = this.#order.map<string, string>()
  readonly #calledAgents = new Set<string>()
  readonly #prompts = new Map<Chain, string>()
  readonly #names = new Map<Chain | undefined, string>()
  /** The last line of each type, for titles and totals. */
  readonly #latest = this.#order.map<unknown, JsonRecord>()
  readonly #lines = this.#order.map<'first' | 'summaries', readonly JsonRecord[]>()
  readonly #ids = this.#order.map<'session', string | undefined>()
  #hasSystemPrompt = false
  #wasHurried = false

  /** See `LineReader`. */
  get isSpent(): boolean {
    return this.#wasHurried || this.#order.isBroken
  }

  /** `file` is the key of the line's file: see `FileOrder`. */
  add(written: JsonRecord, file: string, warn: Warn, number: number): void {
    this.#wasHurried ||= file !== this.#order.file && this.#waiting.length > 0
    this.#order.file = file
    const type = keyword(written.type)
    const line: JsonRecord = type === written.type ? written : { ...written, type }
    const isMessage = line.type === 'user' || line.type === 'assistant'
    if (typeof line.type !== 'string') return warn('Skipped a line with no type.', number)
    if (isMessage && !isRecord(line.message))
      return warn(`Skipped a ${line.type} line with no message.`, number)
    this.#requests.add(line)
    // The snapshot that tells how a copied reply's request was built comes after the reply.
    const next = this.#waiting[0] ?? line
    if (next.requestRef != null && !this.#requests.of(next)) return void this.#waiting.push(line)
    if (next !== line) this.#readWaiting()
    this.#read(line)
  }

  #readWaiting(): void {
    for (const line of this.#waiting.splice(0)) this.#read(line)
  }

  #read(line: JsonRecord): void {
    const isMessage = line.type === 'user' || line.type === 'assistant'
    this.#latest.set(line.type, line)
    if (line.type === 'summary') this.#lines.set('summaries', [...(this.#lines.get('summaries') ?? []), line])
    this.#hasSystemPrompt ||= line.type === 'api-request-shape'
    const time =
      line.timestamp == null || this.#opened.get(line.sessionId) !== undefined
        ? undefined
        : timestamp(line.timestamp)
    if (time !== undefined) this.#opened.set(line.sessionId, time)
    if (line.type === 'result') this.#result(line)
    const uuid = label(line.uuid)
    if (uuid === undefined ? !isMessage && line.type !== 'system' : this.#isRepeat(uuid, line)) return

    const chain = this.#chainFor(line)
    if (record(line.event).type === 'message_delta') chain.finishReply(record(line.event).usage)
    else if (
      line.type === 'assistant' &&
      line.parent_tool_use_id != null &&
      !this.#latest.get('stream_event')
    )
      this.#caveats.add(LOW_OUTPUT)
    // The line changes its chain, which a later file may have used.
    this.#chains.set(chain.thread.id, chain)
    if (uuid !== undefined) this.#chainOfLine.set(uuid, chain)
    chain.add(line)
    this.#note(line, chain)
  }

  finish(fileName: string, writer?: ThreadWriter): Run {
    this.#wasHurried ||= this.#waiting.length > 0
    this.#readWaiting()
    const all = this.#begun
      .toSorted((a, b) => (a.file < b.file ? -1 : Number(a.file > b.file)))
      .map(({ chain }) => chain)
    const main = this.#chains.last('') ?? all[0]
    const chains = all.sort((a, b) => Number(b === main) - Number(a === main))
    const reopen = chains.map((chain) => chain.finish())
    try {
      this.#linkSubagents(chains)
      return writeThreads(
        chains.map((chain) => chain.thread),
        this.#header(chains, fileName),
        writer,
      )
    } finally {
      for (const open of reopen) open()
    }
  }

  /** Resuming a session can write its lines again. A uuid alone does not show that. */
  #isRepeat(uuid: string, line: JsonRecord): boolean {
    const { id, content } = record(line.message)
    const earlier = this.#writings.get(uuid) ?? []
    const writing = { time: line.timestamp, id, content }
    const isRepeat = earlier.some((other) => {
      const isSameTime = other.time === line.timestamp
      if (isDeepStrictEqual(other.content, content)) return other.id === id || isSameTime
      // A result's text may have been shortened or redacted since.
      return line.type === 'user' && isSameTime && other.time != null
    })
    if (!isRepeat)
      this.#writings.set(uuid, earlier.length > 0 ? [...earlier.slice(-MOST_WRITINGS), writing] : [writing])
    return isRepeat
  }

  #result(line: JsonRecord): void {
    const replies = this.#chains.get('')?.replies.map(({ reply }) => reply) ?? []
    if (shareOutputCount(replies, line.usage)) this.#caveats.add(SHARED_OUTPUT)
  }

  #chainFor(line: JsonRecord): Chain {
    const { sent, source } = record(line.attachment)
    const isSideCall = line.agentId === SIDE_CALLS
    // A side call that reads the conversation names the last line of it.
    const read = isSideCall
      ? records(record(record(sent).from).runs).findLast(({ agentId }) => agentId !== SIDE_CALLS)
      : undefined
    const parentUuid = label(isSideCall && sent != null ? read?.last : line.parentUuid) ?? ''
    const parent = this.#chainOfLine.get(parentUuid)
    const sideCall = sent == null ? parent?.thread.id : `${SIDE_CALLS}:${label(source)}:${label(line.uuid)}`
    const agent = isSideCall ? sideCall : label(line.agentId)
    const inline = parent && parent.thread.id !== '' ? parent.thread.id : label(line.uuid)
    // `parent_tool_use_id` is how the stream-json output marks a sub-agent.
    const key = (line.isSidechain === true ? (agent ?? inline) : label(line.parent_tool_use_id)) ?? ''
    const known = this.#chains.get(key)
    if (known) return known

    const auxiliary = AUXILIARY.find(([prefix]) => key.startsWith(prefix))
    const thread = new Thread(key, auxiliary ? 'auxiliary' : 'subagent', auxiliary?.[1])
    if (key !== '') thread.start = parent?.entryAfter(parentUuid)
    thread.forks = thread.start !== undefined
    const chain = new Chain(thread, this.#requests)
    this.#begun.push({ chain, file: this.#order.file })
    return chain
  }

  #note(line: JsonRecord, chain: Chain): void {
    if (!this.#lines.get('first')) this.#lines.set('first', [line])
    // Lines that a resumed session copied keep the old session's id, so the last one is the file's.
    const known = this.#ids.get('session')
    const session = label(line.sessionId ?? line.session_id) ?? known
    if (session !== known && (chain.thread.id === '' || known === undefined))
      this.#ids.set('session', session)
    this.#hasSystemPrompt ||= record(line.attachment).type === 'prompt_snapshot'
    const content = record(line.message).content
    const agent = label(record(line.toolUseResult).agentId ?? record(line.data).agentId)
    const call = agent && label(line.parentToolUseID ?? records(content)[0]?.tool_use_id)
    if (agent !== undefined && call !== undefined && !this.#callOfAgent.get(agent)) {
      this.#calledAgents.add(agent)
      this.#callOfAgent.set(agent, call)
    }
    if (line.type !== 'user' || this.#names.has(chain)) return
    const texts = readContent(content).filter((part) => part.type === 'text')
    if (!this.#prompts.has(chain)) this.#prompts.set(chain, textOf(texts))
    if (line.isMeta === true || line.isCompactSummary === true) return
    const name = nameFrom(texts.find((part) => !NOT_A_PROMPT.test(part.text))?.text)
    if (name !== undefined) this.#names.set(chain, name)
  }

  /** By the agent's id where the log has it, and else by the prompt that the agent was given. */
  #linkSubagents([main, ...others]: readonly Chain[]): void {
    if (!main || others.length === 0) return
    const delegations = [main, ...others].flatMap((chain) => chain.delegations)
    const byId = group(delegations, ({ id }) => id)
    const byPrompt = group(delegations, ({ input }) => input.prompt)
    const open = new Set(delegations)
    const isOpen = (delegation: DelegatingCall): boolean => open.has(delegation)
    for (const chain of others.filter(({ thread }) => thread.kind === 'subagent')) {
      const { thread } = chain
      const [call, prompt] = [this.#callOfAgent.last(thread.id) ?? thread.id, this.#prompts.get(chain)]
      const found = byId.get(call)?.find(isOpen) ?? byPrompt.get(prompt)?.find(isOpen)
      if (found) open.delete(found)
      if (!thread.forks) thread.start = found?.entry
      thread.name = nameFrom(str(found?.input.description) ?? prompt) ?? 'Sub-agent'
    }
  }

  #header(chains: readonly Chain[], fileName: string): Header {
    const [main] = chains
    const { version, cwd, gitBranch, parentUuid } = this.#lines.last('first')?.[0] ?? {}
    const session = this.#ids.last('session')
    const result = this.#latest.last('result') ?? {}
    const model = main?.replies.at(-1)?.reply.call.model
    const title =
      this.#latest.last('custom-title')?.customTitle ??
      this.#latest.last('ai-title')?.aiTitle ??
      this.#lines.last('summaries')?.findLast((line) => this.#chainOfLine.last(str(line.leafUuid) ?? ''))
        ?.summary
    const gaps = chains.flatMap((chain) => [...chain.caveats])
    if (parentUuid != null)
      gaps.push('The log starts in the middle of a conversation, whose earlier messages are missing.')
    const absent = [...this.#calledAgents].some((agent) => !this.#chains.last(agent))
    return {
      name: nameFrom(str(title)) ?? this.#names.get(main) ?? fileName,
      format: 'claude-code',
      sourceId: session && [session, main?.thread.id].filter(Boolean).join('/'),
      fidelity: gaps.length > 0 ? 'partial' : 'rebuilt',
      caveats: [
        ...(this.#hasSystemPrompt ? [] : [NO_SYSTEM_PROMPT]),
        ...gaps,
        ...this.#caveats,
        ...(absent
          ? ["A sub-agent's file was not imported with this one, so its calls are not counted."]
          : []),
      ],
      agent: 'Claude Code',
      model,
      budget: count(record(record(result.modelUsage)[model ?? '']).contextWindow) || undefined,
      exitReason: str(result.subtype),
      cost: num(result.total_cost_usd),
      extra: unread({ version, cwd, gitBranch, openedAt: this.#opened.last(session) }, []),
    }
  }
}
