import path from 'node:path'
import { cross, min, range } from 'd3-array'
import { isUserError, must, unwrap, UserError } from '@/server/common/control'
import { counted } from '@/server/common/figures'
import { hashText } from '@/server/common/hash'
import { compareGroups, type GroupComparison, type GroupedRun } from '@/server/compare/shared/groups'
import { applyEdits, type ReplayEdit } from '@/server/engine/edits'
import { MAIN_LANE, type Event, type Log } from '@/server/engine/log'
import { armScope } from '@/server/inference/replay-calls'
import { BANK_LESSONS } from '@/server/bank/recall'
import { allThrough } from '@/server/replay/continue'
import { forkAt } from '@/server/replay/fork'
import { demandPrices, Ledger } from '@/server/replay/ledger'
import type { SetContext } from '@/server/replay/replay-set'
import { runRollout } from '@/server/replay/rollout'
import { allowanceOf } from '@/server/replay/setup'
import { REPLAY_DEFAULTS, type Spent } from '@/server/replay/shared/figures'
import { runRowOf } from '@/server/runs/read'
import { storeRun } from '@/server/runs/store-run'
import type { SandboxProvider } from '@/server/sandbox/sandbox'
import { readTask, type HarborTask } from '@/server/sandbox/task'
import { changeTags } from '@/server/store/table/changes'
import { readLogs } from '@/server/store/table/page'
import { armsOf, type EvaluationArm } from './arms'
import type { EvaluationJob } from './order'
import { startOfRun } from './plain-agent'
import { tasksOf } from './plan'

interface EvaluatedRollout {
  /** Of the stored run. */
  readonly id: string
  readonly task: string
  readonly arm: string
  readonly outcome: 'success' | 'failure' | null
  readonly exitReason: string
}

export interface EvaluationResult {
  readonly comparison: GroupComparison
  readonly rollouts: readonly EvaluatedRollout[]
  readonly tasks: number
  /** The tasks that could not be read, or that this sandbox cannot run. No arm ran them. */
  readonly failed: readonly { readonly task: string; readonly error: string }[]
  readonly notes: readonly string[]
  readonly spent: Spent
  readonly costLimit?: number | undefined
}

const MOST_NOTES = 20

interface Attempt {
  readonly folder: string
  readonly arm: EvaluationArm
  readonly sample: number
}

type AttemptResult =
  | { readonly rollout: EvaluatedRollout; readonly notes: readonly string[] }
  | EvaluationResult['failed'][number]

/** The rollout as a run of its own, none of whose steps is a replay of another's. It keeps the tests' output. */
function runOf(start: Log, edit: ReplayEdit): Log {
  const log = unwrap(applyEdits(start, [edit]))
  const header = { ...log.header, extra: { ...log.header.extra, tests: edit.ending?.tests } }
  return { ...log, header, events: log.events.map(({ origin, ...event }): Event => event) }
}

class Evaluation {
  readonly #checked = new Map<string, Promise<{ task: HarborTask; caveats: readonly string[] }>>()

  constructor(
    private readonly order: EvaluationJob,
    private readonly context: SetContext,
    private readonly ledger: Ledger,
    private readonly sandboxes: SandboxProvider,
    private readonly total: number,
  ) {}

  async attempt(key: string, attempt: Attempt): Promise<AttemptResult> {
    const { journal, signal } = this.context
    const stored = await journal.read<AttemptResult>(`${key}/attempt`)
    if (stored) return stored
    const ready = await this.#check(attempt.folder).catch((error: unknown) => {
      signal.throwIfAborted()
      if (isUserError(error)) return { task: path.basename(attempt.folder), error: error.message }
      throw error
    })
    if ('error' in ready) return ready
    return journal.once(`${key}/attempt`, () => this.#play(key, attempt, ready.task, ready.caveats))
  }

  #check(folder: string): Promise<{ task: HarborTask; caveats: readonly string[] }> {
    const checked =
      this.#checked.get(folder) ??
      readTask(folder).then(async (task) => ({
        task,
        caveats: await this.sandboxes.check(task, this.context.signal),
      }))
    this.#checked.set(folder, checked)
    return checked
  }

  async #play(
    id: string,
    { arm, sample }: Attempt,
    task: HarborTask,
    caveats: readonly string[],
  ): Promise<AttemptResult> {
    const { order, context, ledger, sandboxes } = this
    const { store, journal, signal } = context
    const { backend, configured } = arm
    const name = `${task.name}, ${arm.name}${order.samples > 1 ? `, sample ${sample + 1}` : ''}`
    const start = startOfRun(task.instruction, {
      name,
      format: 'pleat',
      sourceId: id,
      fidelity: 'captured',
      caveats: caveats.length > 0 ? [...caveats] : undefined,
      task: task.name,
      attempt: id,
      agent: 'pleat eval',
      model: backend.endpoint.model,
      strategy: arm.setting,
      extra: { evaluation: { job: context.id, arm: arm.name, sandbox: sandboxes.name } },
    })
    const fork = forkAt(start, MAIN_LANE, 0)
    const job = {
      id: context.id,
      store,
      journal,
      ledger,
      signal,
      backend,
      judge: backend,
      lessonSource: BANK_LESSONS,
    }
    const result = await runRollout(job, {
      id,
      name,
      fork,
      recorded: fork,
      parent: '',
      control: false,
      configured,
      budget: order.budget,
      maxTokens: order.maxTokens,
      temperature: order.temperature,
      seed: order.seed === undefined ? undefined : order.seed + sample,
      scope: armScope(context.id, 'tasks', hashText(arm.name)),
      maxSteps: order.limits.steps ?? REPLAY_DEFAULTS.steps,
      allowance: allowanceOf(order.limits, this.total),
      ask: false,
      outcomeBy: 'reference',
      followUps: [],
      sandboxed: { task, sandboxes, network: true },
      async keep(_, edit) {
        if (edit.ending)
          await journal.once(
            `${id}/run`,
            async () => (await storeRun(store, { trajectory: runOf(start, edit) })).runId,
          )
      },
    })
    const runId = must(await journal.read<string>(`${id}/run`), 'The run')
    await changeTags(store, [runId], { add: [arm.name] })
    const { outcome = null, exitReason, notes } = result
    return { rollout: { id: runId, task: task.name, arm: arm.name, outcome, exitReason }, notes }
  }
}

async function comparisonOf(
  { store }: SetContext,
  rollouts: readonly EvaluatedRollout[],
  arms: readonly EvaluationArm[],
): Promise<GroupComparison> {
  const byId = new Map(rollouts.map((rollout) => [rollout.id, rollout]))
  const samples = (await readLogs(store, [...byId.keys()])).map((log): GroupedRun => {
    const { id, task, outcome, modelCalls: steps, promptTokens: tokens, peakTokens, cost } = runRowOf(log)
    return { id, group: must(byId.get(id)).arm, task, outcome, steps, tokens, peakTokens, cost }
  })
  return compareGroups(samples, {
    baseline: arms.find(({ name }) => samples.some(({ group }) => group === name))?.name,
  })
}

function unjudgedNotes(rollouts: readonly EvaluatedRollout[]): string[] {
  const unjudged = rollouts.filter(({ outcome }) => outcome === null)
  const reasons = [...new Set(unjudged.map(({ exitReason }) => exitReason))].join(', ')
  return unjudged.length > 0
    ? [`${counted(unjudged.length, 'rollout')} got no outcome, and no rate counts those: ${reasons}.`]
    : []
}

/** A server that holds one arm's cache at a time takes one rollout at a time. */
const rolloutsAtOnce = (arms: readonly EvaluationArm[]): number =>
  min(arms, ({ backend }) =>
    backend.capabilities.scopes === 'exclusive' ? 1 : backend.endpoint.concurrency,
  ) ?? 1

/** Runs each task from its start in each arm. A task goes through all arms before the next, so a job that stops early is paired. */
export async function evaluate(order: EvaluationJob, context: SetContext): Promise<EvaluationResult> {
  const { store, journal, signal } = context
  const [{ folders, sandboxes }, arms] = [await tasksOf(order, signal), await armsOf(store, order)]
  const ledger = await Ledger.open(store, journal, order.limits.cost)
  demandPrices(
    ledger.prices,
    ledger.limit,
    arms.map(({ backend }) => backend.endpoint.model),
  )
  const attempts = new Map(
    cross(folders, cross(arms, range(order.samples)), (folder, [arm, sample]): [string, Attempt] => [
      hashText(`${context.id}/${path.basename(folder)}/${arm.name}/${sample}`).slice(0, 16),
      { folder, arm, sample },
    ]),
  )
  const evaluation = new Evaluation(order, context, ledger, sandboxes, attempts.size)
  let done = 0
  let failure: unknown
  const report = (message?: string): void =>
    context.progress({ done, total: attempts.size, message, spent: ledger.spent })
  const results = await allThrough(
    context.share([...attempts.keys()], rolloutsAtOnce(arms), async (key) => {
      // A server that has failed would fail every later rollout too.
      if (failure) throw failure
      signal.throwIfAborted()
      const attempt = must(attempts.get(key))
      report(`${path.basename(attempt.folder)}, ${attempt.arm.name}`)
      const result = await evaluation.attempt(key, attempt).catch((error: unknown) => {
        throw (failure = error)
      })
      done++
      return result
    }),
  ).finally(async () => {
    await ledger.catchUp()
    report()
  })
  const played = results.flatMap((result) => ('rollout' in result ? [result] : []))
  const failed = [
    ...new Map(
      results.flatMap((result) => ('error' in result ? [[result.task, result] as const] : [])),
    ).values(),
  ]
  if (played.length === 0) throw new UserError(`No task could be run. ${failed[0]?.error}`)
  const rollouts = played.map(({ rollout }) => rollout)
  return {
    comparison: await comparisonOf(context, rollouts, arms),
    rollouts,
    tasks: folders.length,
    failed,
    notes: [...unjudgedNotes(rollouts), ...new Set(played.flatMap(({ notes }) => notes))].slice(
      0,
      MOST_NOTES,
    ),
    spent: ledger.spent,
    costLimit: ledger.limit,
  }
}
