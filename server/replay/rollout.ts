import { must } from '@/server/common/control'
import type { ReplayEdit } from '@/server/engine/edits'
import {
  isHead,
  laneRules,
  renderRulesFor,
  textOf,
  type Log,
  type MessageEvent,
  type RenderRules,
} from '@/server/engine/log'
import { GrowingLog, TextLane } from '@/server/engine/strategies'
import type { Summariser } from '@/server/inference/summariser'
import { countTokens } from '@/server/runs/prepare'
import { SandboxFault } from '@/server/sandbox/sandbox'
import { Waiting } from '@/server/store/journal'
import { Agent } from './agent'
import { AgentClock } from './agent-clock'
import { auxiliary } from './auxiliary'
import { BranchWriter } from './branch-writer'
import { Caller, OVERFLOW } from './caller'
import { isNew, type Fork } from './fork'
import { COST_LIMIT, Meter, Stop, type Allowance } from './meter'
import type { SetOrder } from './order'
import {
  byJudge,
  byPerson,
  byReference,
  byTests,
  outcomeQuestion,
  type FinishedRollout,
  type RolloutOutcome,
} from './outcome'
import type { Ending, RolloutResult, RolloutSoFar } from './results'
import { RolloutSandbox, type SandboxedTask } from './sandboxed/rollout-sandbox'
import type { Restoration } from './shared/restoration'
import { budgetNotes, budgetOf, type ContextSetup, type ReplayJob } from './setup'
import { materialOf } from './summaries'
import { UNANSWERED, type ToolSources } from './tools/environment'
import { McpSession } from './tools/mcp'
import { Recording } from './tools/recording'
import { SERVER_TOOLS } from './tools/registry'
import { Sessions } from './tools/sessions'

/** One sample of a model going on from a fork. */
export interface Rollout
  extends
    ContextSetup,
    Pick<SetOrder, 'maxTokens' | 'temperature' | 'seed' | 'mcp' | 'ask' | 'outcomeBy' | 'followUps'> {
  /** Names its branch and its entries in the journal, so it must be the same each time that the job runs. */
  readonly id: string
  readonly name: string
  readonly control: boolean
  /** The run or branch that `fork` is in. */
  readonly parent: string
  readonly fork: Fork
  /** The same point in the recorded run, whose results answer the model while its calls match. */
  readonly recorded: Fork
  readonly scope: string
  readonly maxSteps: number
  readonly allowance: Allowance
  /** Has the last word on the outcome, however it ended. The judge's calls join the branch. */
  readonly reflect?:
    | ((ended: { id: string; log: Log; ending: Ending; judge: Summariser }) => Promise<RolloutOutcome>)
    | undefined
  /** Runs the agent's commands, after those before the fork. Its tests decide, however the rollout ends. */
  readonly sandboxed?: SandboxedTask | undefined
  readonly verification?: Omit<NonNullable<ReplayEdit['verification']>, 'control'> | undefined
  /** Stores the rollout, now and then and at its end, in place of the branch. `log` is the whole log so far. */
  readonly keep?: ((log: Log, edit: ReplayEdit) => Promise<void>) | undefined
  onNews?(news: Partial<RolloutSoFar>): void
}

export const SANDBOX_FAULT = 'sandbox fault'

/** The rules that the stored branch will be shown with: those of the lane's first model. */
function rulesAt({ log, lane, position }: Fork, model: string): RenderRules {
  const events = log.events.slice(0, position)
  const named = events.some(
    (event) => event.kind === 'call' && event.lane === lane && (event.model ?? log.header.model),
  )
  return named ? laneRules({ ...log, events }, lane) : renderRulesFor(model)
}

const lastReply = (log: GrowingLog): MessageEvent | undefined =>
  log.events.findLast(
    (event): event is MessageEvent =>
      event.kind === 'message' && event.id === log.steps.replies(log.lane).at(-1),
  )

/** The last step before the fork, if an edit or a replay wrote it and it still waits for what it asked for. */
function openReply(log: GrowingLog): MessageEvent | undefined {
  const reply = lastReply(log)
  if (!reply || !isNew(reply) || log.context.indexOf(reply.id) < 0) return undefined
  const later = log.slots.slice(log.context.indexOf(reply.id) + 1)
  const calls = reply.parts.filter((part) => part.type === 'tool_call').length
  return later.length < Math.max(1, calls) ? reply : undefined
}

function finishedOf(log: GrowingLog): FinishedRollout {
  const { task, range } = materialOf(
    log,
    log.slots.filter(({ item }) => !isHead(log.steps.span(item.id))),
  )
  const answer = textOf(lastReply(log)?.parts.filter((part) => part.type !== 'reasoning') ?? [])
  const reference = log.asLog.header.referenceAnswer
  return { task, history: range, answer: answer.replace(/^[\s\S]*<\/think>/, ''), reference }
}

class RolloutRun {
  readonly log: GrowingLog
  readonly meter: Meter
  readonly #caller: Caller
  readonly #sessions: Sessions
  readonly #mcp: McpSession | undefined
  readonly #branch: BranchWriter
  readonly #lane: TextLane
  readonly #sandbox: RolloutSandbox | undefined
  readonly #notes: string[] = []
  #agent: Agent | undefined
  #restoration: Restoration | undefined

  constructor(
    private readonly job: ReplayJob,
    private readonly rollout: Rollout,
  ) {
    const { backend, journal, signal } = job
    const { id, fork, configured, scope, keep, sandboxed } = rollout
    const log = new GrowingLog(
      fork.log,
      fork.position,
      fork.lane,
      rulesAt(fork, backend.endpoint.model),
      id,
      countTokens,
    )
    const budget = budgetOf(rollout, fork.log)
    this.log = log
    this.meter = new Meter(job.ledger, id, rollout.allowance)
    const caller = (this.#caller = new Caller(
      { backend, journal, signal, scope, meter: this.meter },
      `${id}/call`,
    ))
    const model = (name: string): ReturnType<typeof auxiliary> => auxiliary(log, caller, name)
    this.#lane = new TextLane(log, configured, budget)
    this.#lane.coming = { model: backend.endpoint.model }
    this.#sessions = new Sessions(
      SERVER_TOOLS,
      { log, budget, params: configured.params, signal, model },
      journal,
    )
    this.#mcp = rollout.mcp === undefined ? undefined : new McpSession(rollout.mcp, signal)
    this.#branch = new BranchWriter(job.store, rollout, keep && ((edit) => keep(log.asLog, edit)))
    this.#sandbox = sandboxed && new RolloutSandbox(sandboxed, fork, signal)
  }

  async result(): Promise<RolloutResult> {
    let ending: Ending | undefined
    try {
      ending = await this.#reflectOn(await (this.#sandbox ? this.#playIn(this.#sandbox) : this.#play()))
    } finally {
      await Promise.all([this.#sessions.close(), this.#mcp?.close(), this.#sandbox?.close()])
      await this.#branch.write(this.#edit(ending))
    }
    const { id: branchId, name, control, fork, lessons } = this.rollout
    if (lessons) await this.job.lessonSource.recordUses(this.job.store, branchId, lessons.items)
    const { steps = 0, notes = [] } = this.#agent ?? {}
    const written = this.log.events.slice(fork.position)
    const stale = written.filter((event) => event.kind === 'message' && event.answeredBy === 'stale').length
    return {
      branchId,
      name,
      control,
      steps,
      stale,
      restoration: this.#restoration,
      ...ending,
      ...this.meter.spent,
      notes: [
        ...this.#notes,
        ...notes,
        ...this.#lane.notes,
        ...this.meter.overrun,
        ...budgetNotes(this.rollout, fork.log),
      ],
    }
  }

  #edit(ending?: Ending): ReplayEdit {
    const { id, fork, control, verification } = this.rollout
    const events = this.log.events.slice(fork.position)
    const lanes = this.log.lanes.slice(fork.log.lanes.length)
    return {
      kind: 'replay',
      id,
      after: fork.after,
      lane: fork.lane,
      events,
      lanes,
      budget: this.#budget,
      verification: verification && { ...verification, control },
      ending,
    }
  }

  /** Undefined if the prompt may grow until the server refuses it. */
  get #budget(): number | undefined {
    const { budget, configured } = this.rollout
    return budget !== undefined || configured.strategy.usesBudget ? this.#lane.budget : undefined
  }

  /** A rollout that the cost limit cut short is not tested, since its share depends on the rest of the job. */
  async #playIn(sandbox: RolloutSandbox): Promise<Ending> {
    const { task, sandboxes } = must(this.rollout.sandboxed)
    try {
      this.#notes.push(...(await sandboxes.check(task, this.job.signal)))
      this.rollout.onNews?.({ state: 'restoring' })
      this.#restoration = await sandbox.restore((tool) => this.#sessions.has(tool))
      const ending = await this.#play()
      if (ending.exitReason === COST_LIMIT) return ending
      this.rollout.onNews?.({ state: 'testing' })
      const tests = await this.job.journal.once(`${this.rollout.id}/tests`, () => sandbox.verify())
      if (tests.fault) this.#notes.push(tests.fault)
      return { ...ending, ...byTests(tests) }
    } catch (error) {
      if (!(error instanceof SandboxFault)) throw error
      this.#notes.push(error.message)
      return { exitReason: SANDBOX_FAULT }
    }
  }

  async #play(): Promise<Ending> {
    const { log, rollout } = this
    const { id, fork, maxTokens, temperature, seed } = rollout
    const open = openReply(log)
    const sources = await this.#sources()
    sources.recording.catchUp(fork, open)
    if (log.syntax.form === 'tools' && !log.context.tools?.length)
      log.offer([...sources.liveTools, ...(this.#sandbox?.tools ?? [])])
    this.#agent = new Agent({
      key: id,
      log,
      sources,
      lane: this.#lane,
      preparation: { summariser: auxiliary(log, this.#caller, 'Summariser'), lessons: rollout.lessons },
      caller: this.#caller,
      options: { maxTokens, temperature, seed, editedFrom: rollout.control ? undefined : 0 },
      maxSteps: rollout.maxSteps,
      maxPromptTokens: this.#budget ?? Infinity,
      followUps: rollout.followUps,
      onNews: (news) => rollout.onNews?.(news),
      onStep: () => this.#branch.writeNowAndThen(() => this.#edit()),
    })
    try {
      await this.#agent.run(open)
    } catch (error) {
      if (!(error instanceof Stop)) throw error
      if (error.note) this.#agent.notes.add(error.note)
      return error.ending
    }
    return { exitReason: 'finished', ...(this.#sandbox ? {} : await this.#verdict()) }
  }

  async #reflectOn(ending: Ending): Promise<Ending> {
    const { id, scope, reflect } = this.rollout
    const { journal, ledger, signal, judge: backend } = this.job
    // A rollout that has used up its own allowance is still judged, within the whole job's limit.
    const meter = new Meter(ledger, `${id}/reflect`)
    const judge = auxiliary(
      this.log,
      new Caller({ backend, journal, signal, scope, meter }, `${id}/reflect`),
      'Judge',
    )
    return { ...ending, ...(await reflect?.({ id, log: this.log.asLog, ending, judge })) }
  }

  async #sources(): Promise<ToolSources> {
    const { journal } = this.job
    const { id, name, ask, recorded, sandboxed, fork } = this.rollout
    const [sessions, mcp] = [this.#sessions, this.#mcp]
    return {
      sessions,
      mcp,
      sandbox: this.#sandbox,
      clock: new AgentClock(sandboxed?.task.config.agent.timeout_sec, () =>
        this.log.events.slice(fork.position),
      ),
      isOffered: (tool) => this.log.context.tools?.some((offered) => offered.name === tool) === true,
      journal,
      recording: new Recording(recorded, this.log.syntax, (tool) => sessions.has(tool)),
      liveTools: mcp ? await journal.once(`${id}/tools`, () => mcp.tools()) : [],
      async ask(key, question) {
        if (!ask) throw new Stop(UNANSWERED)
        return journal.ask(key, { ...question, title: `${name}: ${question.title}`, logId: id })
      },
    }
  }

  async #verdict(): Promise<RolloutOutcome> {
    const { id, name, outcomeBy } = this.rollout
    const finished = finishedOf(this.log)
    if (outcomeBy === 'reference') return byReference(finished)
    if (outcomeBy === 'person') {
      const question = outcomeQuestion(finished)
      const titled = { ...question, title: `${name}: ${question.title}`, logId: id }
      return byPerson((await this.job.journal.ask(`${id}/outcome`, titled)).choice)
    }
    const { journal, signal, judge } = this.job
    const caller = new Caller(
      { backend: judge, journal, signal, scope: this.rollout.scope, meter: this.meter },
      `${id}/judge`,
    )
    const verdict = await byJudge(auxiliary(this.log, caller, 'Judge'), finished).catch(
      (error: unknown): RolloutOutcome => {
        if (!(error instanceof Stop)) throw error
        this.#agent?.notes.add(
          error.ending === OVERFLOW
            ? 'The run does not fit the judge.'
            : `The ${error.message} left no room for the judge.`,
        )
        return {}
      },
    )
    if (!verdict.outcome) this.#agent?.notes.add('The judge gave no verdict.')
    return verdict
  }
}

/**
 * Runs a rollout to its end, as a branch of its parent that grows meanwhile. Call it again after a crash, a failure
 * or `Waiting`: it goes on from where it was, and a rollout that has ended costs nothing.
 */
export async function runRollout(job: ReplayJob, rollout: Rollout): Promise<RolloutResult> {
  try {
    const result = await job.journal.once(`${rollout.id}/result`, () => new RolloutRun(job, rollout).result())
    rollout.onNews?.({ state: 'ended', steps: result.steps, result })
    return result
  } catch (error) {
    if (error instanceof Waiting) rollout.onNews?.({ state: 'waiting' })
    throw error
  }
}
