import pLimit, { type LimitFunction } from 'p-limit'
import { must } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import type { Log, Part, Syntax, Tool } from '@/server/engine/log'
import { COMMAND_SECONDS, type Sandbox, type SandboxProvider } from '@/server/sandbox/sandbox'
import type { TestReport } from '@/server/sandbox/shared/report'
import type { HarborTask } from '@/server/sandbox/task'
import type { Fork } from '../fork'
import type { Restoration } from '../shared/restoration'
import type { ToolRequest } from '../tools/actions'
import { SERVER_TOOLS } from '../tools/registry'
import { clipped, definitionsOf, toolOf, type Harness } from './harnesses/harness'
import { harnessOf, requestsFor } from './harnesses/registry'
import { recordedActions } from './recorded-actions'
import { linkRecordedFolder, perform, repeatActions, restorationOf, type SandboxAnswer } from './restore'
import { Workspace, type ToolMemory } from './workspace'

/** A task, and where it runs. Rollouts that are given the same object run their common steps only once. */
export interface SandboxedTask {
  readonly task: HarborTask
  readonly sandboxes: SandboxProvider
  /** Only for a rollout from the start: a recorded step, such as `git push`, is never repeated with a network. */
  readonly network?: boolean | undefined
}

interface RestoredState {
  readonly answers: readonly (SandboxAnswer | undefined)[]
  readonly memory: ToolMemory
  readonly snapshot: Buffer | undefined
}

/** The most of the tests' output that is stored. */
const KEPT_OUTPUT = 64_000

const states = new WeakMap<SandboxedTask, Map<string, Promise<RestoredState>>>()
const places = new WeakMap<SandboxProvider, LimitFunction>()

/** Waits until the provider has room for one more sandbox. Call the result to give the room back. */
function takePlace(sandboxes: SandboxProvider): Promise<() => void> {
  const limit = places.get(sandboxes) ?? pLimit(sandboxes.atOnce)
  places.set(sandboxes, limit)
  return new Promise((taken) => void limit(() => new Promise<void>((leave) => taken(leave))))
}

/** One rollout's sandbox. Its methods throw a `SandboxFault` if that breaks. */
export class RolloutSandbox {
  readonly #harness: Harness
  #sandbox: Sandbox | undefined
  #workspace: Workspace | undefined
  #leave: (() => void) | undefined

  constructor(
    private readonly sandboxed: SandboxedTask,
    private readonly fork: Pick<Fork, 'log' | 'position'>,
    private readonly signal: AbortSignal,
  ) {
    this.#harness = harnessOf(fork.log)
  }

  /** For a log that holds no definitions. */
  get tools(): Tool[] {
    return definitionsOf(this.#harness)
  }

  has(tool: string): boolean {
    return toolOf(this.#harness, tool) !== undefined
  }

  requestsOf(parts: readonly Part[], syntax: Syntax): ToolRequest[] {
    return requestsFor(this.#harness, parts, syntax)
  }

  /** Starts the sandbox in the state of the fork. `isOwn` names the tools that Pleat runs itself. */
  async restore(isOwn: (tool: string) => boolean): Promise<Restoration> {
    const { sandboxed, fork, signal } = this
    const { task, sandboxes } = sandboxed
    const actions = recordedActions(fork, this.#harness, isOwn)
    const network = sandboxed.network === true && actions.length === 0
    const repeat = async (): Promise<RestoredState['answers']> => {
      const sandbox = (this.#sandbox = await sandboxes.start(task, { signal, network }))
      this.#workspace = new Workspace(sandbox)
      await linkRecordedFolder(fork.log, sandbox)
      return repeatActions(actions, this.#harness, this.#workspace)
    }
    this.#leave = await takePlace(sandboxes)
    if (actions.length === 0) return restorationOf(actions, this.#harness, await repeat())

    const known = states.get(sandboxed) ?? new Map<string, Promise<RestoredState>>()
    const key = hashText(JSON.stringify(actions.map(({ request, obstacle }) => [request, obstacle])))
    const restoring =
      known.get(key) ??
      repeat().then(async (answers) => ({
        answers,
        memory: structuredClone(must(this.#workspace).memory),
        snapshot: await this.#sandbox?.snapshot(),
      }))
    states.set(sandboxed, known.set(key, restoring))
    const { answers, memory, snapshot } = await restoring
    if (!this.#sandbox) {
      if (!snapshot) return restorationOf(actions, this.#harness, await repeat())
      this.#sandbox = await sandboxes.start(task, { signal, snapshot })
      this.#workspace = new Workspace(this.#sandbox, structuredClone(memory))
    }
    return restorationOf(actions, this.#harness, answers)
  }

  /** No command of it runs longer than `mostSeconds`. */
  perform(request: ToolRequest, mostSeconds = Infinity): Promise<SandboxAnswer> {
    const { sandbox, memory } = must(this.#workspace)
    const run: Sandbox['run'] = (command, { seconds = COMMAND_SECONDS, ...options } = {}) =>
      sandbox.run(command, { ...options, seconds: Math.min(seconds, Math.ceil(mostSeconds)) })
    return perform(this.#harness, request, new Workspace({ run }, memory))
  }

  async verify(): Promise<TestReport> {
    const report = await must(this.#sandbox).verify()
    return { ...report, output: clipped(report.output, KEPT_OUTPUT) }
  }

  async close(): Promise<void> {
    await this.#sandbox?.stop()
    this.#leave?.()
  }
}

/** Runs all of a log's steps again in a fresh sandbox, with no model, and then the task's tests. */
export async function retestLog(
  log: Log,
  sandboxed: SandboxedTask,
  signal: AbortSignal,
): Promise<{ restoration: Restoration; tests: TestReport }> {
  const sandbox = new RolloutSandbox(sandboxed, { log, position: log.events.length }, signal)
  try {
    const restoration = await sandbox.restore((tool) => SERVER_TOOLS.some(({ name }) => name === tool))
    return { restoration, tests: await sandbox.verify() }
  } finally {
    await sandbox.close()
  }
}
