/** `pleat run` on a terminal, with a person's keys going to the real Claude Code. */
import { execFile } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from '@playwright/test'
import { AgentHome } from '../scripts/testing/agents/home'
import { startScriptedModel } from '../scripts/testing/agents/model-server'
import { tmux } from '../scripts/testing/tools'
import { CLAUDE_CODE, throughPleat } from './live/through-pleat'

test('Claude Code gets its keys, its size and Ctrl-C, and its exit status is passed on', async () => {
  const [program, terminal] = [await CLAUDE_CODE.install(), await tmux()]
  test.skip(!program || !terminal, 'Claude Code or tmux is not installed')
  const model = await startScriptedModel(({ text }) =>
    text.includes('Wait a while') && !text.includes('Count again')
      ? { calls: [CLAUDE_CODE.shell('touch begun; tail -f begun')] }
      : { text: text.includes('Count again') ? 'Still six sheep.' : 'There are six sheep.' },
  )
  const home = new AgentHome(model.port)
  const { env } = CLAUDE_CODE.command(program!, model.url)
  const answered = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY] },
    projects: { [home.project]: { hasTrustDialogAccepted: true } },
  }
  writeFileSync(path.join(home.folder, '.claude.json'), JSON.stringify(answered))
  const run = throughPleat(home, ['--strategy', 'mask'], {
    program: program!,
    args: ['--allowedTools=Bash'],
    env,
  })
  const socket = ['-S', path.join(home.folder, 'tmux'), '-u']
  const control = async (...args: string[]) =>
    (await promisify(execFile)('tmux', [...socket, ...args])).stdout
  const shows = (text: string | RegExp) =>
    expect.poll(() => control('capture-pane', '-p', '-J'), { timeout: 90_000 }).toMatch(text)
  async function enter(text: string) {
    await control('send-keys', '-l', text)
    await shows(text)
    await control('send-keys', 'Enter')
  }
  const script = `tmux "\${@:1:3}" new-session -d -x 100 -y 30 bash -c '"$@"; echo "status $?"; read' - "\${@:4}"; tmux "\${@:1:3}" wait-for end`
  const ended = home.run({
    ...run,
    program: 'bash',
    args: ['-c', script, '-', ...socket, run.program, ...run.args],
  })
  try {
    await expect.poll(() => existsSync(socket[1]!)).toBe(true)
    await shows(/^─{100}$/m)
    await enter('Count the sheep')
    await shows('There are six sheep.')
    await control('resize-window', '-x', '120', '-y', '40')
    await shows(/^─{120}$/m)

    await enter('Wait a while')
    await expect.poll(() => existsSync(path.join(home.project, 'begun'))).toBe(true)
    await control('send-keys', 'C-c')
    await shows('Interrupted')
    await enter('Count again')
    await shows('Still six sheep.')

    await enter('/exit')
    await shows(/pleat: Count the sheep\npleat: \d+ calls cost[^]*\/runs\/\w+[^]*status 0/)
  } finally {
    await control('kill-server').catch(() => undefined)
    await ended
    await model.stop()
    home.remove()
  }
})
