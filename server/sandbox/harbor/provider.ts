import { existsSync, realpathSync } from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import { UserError } from '@/server/common/control'
import { SandboxFault, variablesOf, type Sandbox, type SandboxProvider, type SandboxStart } from '../sandbox'
import type { HarborTask } from '../task'
import { HarborBridge, sweepSandboxes } from './bridge'
import { HarborSandbox } from './harbor-sandbox'

/** The Python beside the `harbor` command, which is where uv, pipx and a virtual environment put it. */
function harborPython(): string {
  const commands = (process.env.PATH ?? '').split(path.delimiter).map((folder) => path.join(folder, 'harbor'))
  const command = commands.find((file) => path.isAbsolute(file) && existsSync(file))
  const python =
    process.env.PLEAT_HARBOR_PYTHON || (command && path.join(path.dirname(realpathSync(command)), 'python'))
  if (python && existsSync(/* turbopackIgnore: true */ python)) return python
  throw new UserError(
    'Harbor was not found. Run `uv tool install harbor`, or set PLEAT_HARBOR_PYTHON to a Python that has it.',
  )
}

/** As Harbor's `--ek` reads a value: JSON if it is, or else text. */
function settingOf(pair: string): [string, unknown] {
  const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(pair) ?? []
  if (!name) throw new UserError(`A sandbox's setting is written NAME=VALUE, and “${pair}” is not.`)
  try {
    return [name, JSON.parse(value)]
  } catch {
    return [name, value]
  }
}

/** Runs tasks in one of Harbor's environments. */
export class HarborProvider implements SandboxProvider {
  readonly atOnce: number
  readonly #python = harborPython()
  readonly #environment: string
  readonly #settings: Record<string, unknown>
  #swept: Promise<void> | undefined

  /** `name` is `harbor:`, an environment's name or `MODULE:CLASS`, and any `,SETTING=VALUE`. `minutes` is each one's longest life. */
  constructor(
    readonly name: string,
    readonly isBilled: boolean,
    private readonly minutes: number | undefined,
  ) {
    const [environment = '', ...settings] = name.replace(/^harbor:/, '').split(',')
    this.#environment = environment
    this.#settings = Object.fromEntries(settings.map(settingOf))
    this.atOnce = isBilled ? 32 : 4
  }

  async check(task: HarborTask): Promise<string[]> {
    const { environment, verifier } = task.config
    for (const { env } of [environment, verifier]) variablesOf(task, env)
    if (verifier.environment ?? verifier.environment_mode === 'separate')
      throw new SandboxFault(
        `The task ${task.name} runs its tests in a second sandbox, which Pleat does not start.`,
      )
    return Promise.resolve([`The task ran in Harbor's environment ${this.#environment}.`])
  }

  async start(task: HarborTask, { signal, network = false }: SandboxStart): Promise<Sandbox> {
    await this.check(task)
    await (this.#swept ??= sweepSandboxes(this.#python))
    const { environment, verifier } = task.config
    const variables = {
      environment: variablesOf(task, environment.env),
      verifier: variablesOf(task, verifier.env),
    }
    const bridge = new HarborBridge(this.#python, this.minutes, signal)
    const chosen = { name: this.#environment, settings: this.#settings }
    await bridge.ask({ do: 'start', folder: task.folder, ...chosen, network, variables }, z.object({}))
    return new HarborSandbox(bridge, !network && environment.network_mode !== 'no-network')
  }
}
