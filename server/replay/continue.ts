import { must, UserError } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { contextAfter, laneRules, render, type Full } from '@/server/engine/log'
import { armScope } from '@/server/inference/replay-calls'
import { Waiting } from '@/server/store/journal'
import { readBranches } from '@/server/store/logs'
import { forkOf, isNew, recordedFork, type Fork } from './fork'
import type { LogToReplay } from './log-to-replay'
import { samplesOf } from './order'
import { unansweredCalls, warningsFor } from './plan'
import type { ContinueResult, RolloutResult, RolloutSoFar } from './results'
import { runRollout, type Rollout } from './rollout'
import type { SandboxedTask } from './sandboxed/rollout-sandbox'
import { taskOfLog } from './sandboxed/task-source'
import { allowanceOf, UNMANAGED } from './setup'
import { REPLAY_DEFAULTS } from './shared/figures'
import { digestOfEdits } from './shared/verification'

/** Waits for every task, even if some throw. It then throws a real failure, if there is one, in preference to `Waiting`. */
export async function allThrough<T>(tasks: readonly Promise<T>[]): Promise<T[]> {
  const settled = await Promise.allSettled(tasks)
  const errors = settled.flatMap((each): unknown[] => (each.status === 'rejected' ? [each.reason] : []))
  if (errors.length > 0) throw errors.find((error) => !(error instanceof Waiting)) ?? errors[0]
  return Promise.all(tasks)
}

/** Refuses a context in which a recorded call has no result. Those of an edit's last step will be answered. */
function checked({ log, lane, position }: Fork, allowUnanswered: boolean, hasSandbox: boolean): string[] {
  const context = render(contextAfter<Full>(log, lane, position), laneRules(log, lane))
  const last = context.messages.findLastIndex(({ role }) => role === 'assistant')
  const isOpen = log.events.some((event) => event.id === context.messages[last]?.item && isNew(event))
  const settled = isOpen ? { ...context, messages: context.messages.slice(0, last) } : context
  const unanswered = unansweredCalls(settled)
  if (unanswered && !allowUnanswered) throw new UserError(`${unanswered} Nothing was sent.`)
  return warningsFor(log, settled, hasSandbox)
}

/** `edits` is their digest, if the rollouts verify them. */
function rolloutsOf(
  target: LogToReplay,
  fork: Fork,
  sandboxed: SandboxedTask | undefined,
  edits: string | undefined,
): Rollout[] {
  const { job, order, id, runId, run, configured, isEdited, lessons, reflect } = target
  const recorded = recordedFork(run, fork)
  const samples = samplesOf(order)
  const controls = isEdited && order.control ? (order.controls ?? 1) : 0
  const allowance = allowanceOf(order.limits, new Set(order.ids).size * (samples + controls))
  const arm = (name: string, index: number): Pick<Rollout, 'id' | 'scope' | 'seed'> => ({
    id: hashText(`${job.id}/${id}/${name}/${index}`).slice(0, 16),
    scope: armScope(job.id, id, name),
    seed: order.seed === undefined ? undefined : order.seed + index,
  })
  const common = {
    ...order,
    recorded,
    sandboxed,
    verification:
      edits !== undefined && controls > 0
        ? { job: `${job.id}/${id}`, rollouts: samples + controls, edits, model: job.backend.endpoint.model }
        : undefined,
    allowance,
    maxSteps: order.limits.steps ?? REPLAY_DEFAULTS.steps,
  }
  const label = [id !== runId && target.name, target.strategy].filter(Boolean).join(', ')
  const nameOf = (index: number): string =>
    `Sample ${index + 1}${label && ` of ${label}`}${lessons ? ', with memory' : ''}`
  return [
    ...Array.from({ length: samples }, (_, index): Rollout => ({
      ...common,
      ...arm('edited', index),
      name: nameOf(index),
      control: false,
      parent: id,
      fork,
      configured,
      lessons,
      reflect,
    })),
    ...Array.from({ length: controls }, (_, index): Rollout => ({
      ...common,
      ...arm('control', index),
      name: `Control${controls > 1 ? ` ${index + 1}` : ''}${label ? ` for ${label}` : ', with no memory'}`,
      control: true,
      parent: runId,
      fork: recorded,
      configured: UNMANAGED,
    })),
  ]
}

/** Refuses a task that cannot run, before anything is sent to a model. */
async function sandboxedTaskOf({ tasks, run, order, job }: LogToReplay): Promise<SandboxedTask | undefined> {
  if (!tasks) return undefined
  const task = await taskOfLog(tasks, run, new Set(order.ids).size === 1)
  await tasks.sandboxes.check(task, job.signal)
  return { task, sandboxes: tasks.sandboxes }
}

/** Lets the model go on from a log's last edit: its samples at once, beside a control on the recorded run. */
export async function continueLog(
  target: LogToReplay,
  onNews: (rollouts: readonly RolloutSoFar[]) => void,
): Promise<ContinueResult> {
  const { job, order, log } = target
  const fork = forkOf(log, order.lane, order.afterStep)
  const warnings = checked(fork, order.allowUnanswered, target.tasks !== undefined)
  const sandboxed = await sandboxedTaskOf(target)
  // Under a strategy or with lessons, a pass need not be the edits' doing.
  const verifies = sandboxed && target.id !== target.runId && !target.strategy && !target.lessons
  const edits = verifies ? digestOfEdits(await readBranches(job.store, target.runId), target.id) : undefined
  const rollouts = rolloutsOf(target, fork, sandboxed, edits)
  const news = new Map<string, RolloutSoFar>(
    rollouts.map(({ id, name }) => [id, { branchId: id, name, state: 'queued', steps: 0, parts: [] }]),
  )
  const run = (rollout: Rollout): Promise<RolloutResult> =>
    runRollout(job, {
      ...rollout,
      onNews(update) {
        news.set(rollout.id, { ...must(news.get(rollout.id)), ...update })
        onNews([...news.values()])
      },
    })

  // A server that can hold one arm's cache at a time would drop it at every turn if the arms took turns.
  const samples = rollouts.filter(({ control }) => !control).map(run)
  const turn =
    job.backend.capabilities.scopes === 'exclusive' ? Promise.allSettled(samples) : Promise.resolve()
  const controls = rollouts.filter(({ control }) => control).map((control) => turn.then(() => run(control)))
  const results = await allThrough([...samples, ...controls])
  const undecided =
    !target.reflect &&
    !sandboxed &&
    order.outcomeBy === 'reference' &&
    log.header.referenceAnswer === undefined
  const notes = new Set([
    ...warnings,
    ...(target.lessons?.notes ?? []),
    ...results.flatMap((result) => result.notes),
    ...(undecided ? ['The run has no reference answer, so a rollout that finishes has no outcome.'] : []),
  ])
  return {
    mode: 'continue',
    ...target.heading,
    lane: fork.lane,
    afterStep: fork.afterStep,
    task: sandboxed?.task.name,
    rollouts: results,
    notes: [...notes],
  }
}
