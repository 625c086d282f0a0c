import path from 'node:path'
import type { Log } from '@/server/engine/log'
import { PleatServer } from '../../e2e/pleat-server'
import { claudeCodeCommand, codexCommand, miniSweAgentCommand } from '../../scripts/testing/agents/commands'
import type { AgentCommand, AgentHome } from '../../scripts/testing/agents/home'
import { installClaudeCode, installCodex, installMiniSweAgent } from '../../scripts/testing/agents/install'
import type { ScriptedTurn } from '../../scripts/testing/agents/wire'

const CLI = path.join(import.meta.dirname, '../../dist/cli.js')
const TASK = 'Count the sheep in six fields.'

export interface LiveAgent {
  readonly name: string
  readonly install: () => Promise<string | undefined>
  readonly command: (program: string, url: string) => AgentCommand
  readonly shell: (command: string) => NonNullable<ScriptedTurn['calls']>[number]
  /** The reply that ends its task. */
  readonly end: ScriptedTurn
}

const miniShell = (command: string) => ({ name: 'bash', input: { command } })

export const CLAUDE_CODE: LiveAgent = {
  name: 'Claude Code',
  install: installClaudeCode,
  command: (program, url) => claudeCodeCommand(program, url, TASK),
  shell: (command) => ({ name: 'Bash', input: { command } }),
  end: { text: 'All counted.' },
}

export const CODEX: LiveAgent = {
  name: 'Codex',
  install: installCodex,
  command: (program, url) => codexCommand(program, url, TASK),
  shell: (cmd) => ({ name: 'exec_command', input: { cmd } }),
  end: { text: 'All counted.' },
}

export const MINI_SWE_AGENT: LiveAgent = {
  name: 'mini-swe-agent',
  install: installMiniSweAgent,
  command: (program, url) => miniSweAgentCommand(program, url, '--task', TASK),
  shell: miniShell,
  end: { text: 'All counted.', calls: [miniShell('echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT')] },
}

const dataIn = (home: AgentHome) => path.join(home.folder, 'pleat')

export const throughPleat = (
  home: AgentHome,
  options: readonly string[],
  { program, args, env }: AgentCommand,
): AgentCommand => ({
  program: process.execPath,
  args: [CLI, 'run', ...options, '--', program, ...args],
  env: { ...env, PLEAT_DATA_DIR: dataIn(home) },
})

/** Runs a command under `pleat run`, whose proxy is then inside the home's own network. */
export const runThrough = (home: AgentHome, options: readonly string[], command: AgentCommand) =>
  home.run(throughPleat(home, options, command))

/** The logs of the runs whose addresses `pleat run` printed. */
export async function printedLogs(home: AgentHome, stderr: string): Promise<Log[]> {
  const pleat = Object.assign(new PleatServer(), { dataDir: dataIn(home) })
  const logs = []
  for (const [, id] of stderr.matchAll(/^pleat: http\S+\/runs\/(\w+)/gm))
    logs.push(JSON.parse(await pleat.cli('export', id)).trajectory)
  await pleat.remove()
  return logs
}
