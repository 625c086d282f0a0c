/** Records the real Claude Code and Codex at work, and has Pleat rebuild what they left from their own logs. */
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from '@playwright/test'
import { PleatServer } from '../e2e/pleat-server'
import { AgentHome } from '../scripts/testing/agents/home'
import { startScriptedModel } from '../scripts/testing/agents/model-server'
import type { ScriptedTurn } from '../scripts/testing/agents/wire'
import { json } from './commands'
import { CLAUDE_CODE, CODEX, type LiveAgent } from './live/through-pleat'

type Call = NonNullable<ScriptedTurn['calls']>[number]

const FILES = {
  'src/sum.py':
    'def total(numbers):\n    return sum(numbers) - 1\n\n\ndef mean(numbers):\n    return total(numbers) / len(numbers)\n',
  'src/old.py': 'print("café")\n',
  'notes.txt': 'one\r\ntwo\r\nthree\r\n',
}
const DIGEST = 'find . -type f -not -path "./.*" | LC_ALL=C sort | xargs sha256sum'

function write(folder: string, files: Record<string, string>) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true })
    writeFileSync(path.join(folder, file), content)
  }
}

/** The task's tests pass only if every file has the bytes that the real agent left. Gives Pleat's note on the steps. */
async function restored(
  agent: LiveAgent,
  logs: string,
  callsIn: (project: string) => Call[],
  ...flags: string[]
) {
  const program = await agent.install()
  test.skip(!program, `${agent.name} is not installed`)
  const turns: ScriptedTurn[] = []
  const model = await startScriptedModel(turns)
  const [home, pleat] = [new AgentHome(model.port), new PleatServer()]
  try {
    turns.push(...callsIn(home.project).map((call) => ({ calls: [call] })))
    const task = path.join(pleat.folder, 'sheep')
    write(home.project, FILES)
    cpSync(home.project, path.join(task, 'environment/app'), { recursive: true })
    const digest = () => execFileSync('bash', ['-c', DIGEST], { cwd: home.project, encoding: 'utf8' })
    const before = digest()
    const command = agent.command(program!, model.url)
    const { status, stderr } = await home.run({ ...command, args: [...flags, ...command.args] })
    expect([status, digest() === before], stderr).toEqual([0, false])
    write(task, {
      'task.toml': '',
      'instruction.md': 'Count the sheep in six fields.',
      'environment/Dockerfile': 'FROM ubuntu:24.04\nCOPY app /app\nWORKDIR /app\n',
      'tests/left.txt': digest(),
      'tests/test.sh': `${DIGEST} | diff /tests/left.txt -\necho $((1 - $?)) >/logs/verifier/reward.txt`,
    })
    const [id] = await pleat.import(path.join(home.folder, logs))
    const afterLast = ['--mode', 'continue', '--after', `${turns.length}`, '--no-ask', '--yes']
    const endpoint = ['--endpoint', `${model.url}/v1`, '--model', 'm']
    const [rollout] = (await json(pleat, 'replay', id!, ...afterLast, ...endpoint, '--tasks', task))
      .replays[0].rollouts
    expect(rollout.tests).toEqual({ reward: 1, output: '' })
    return rollout.restoration
  } finally {
    await model.stop()
    home.remove()
    await pleat.remove()
  }
}

test("Claude Code's shell and file tools leave the same files and results when they are run again", async () => {
  const calls = (project: string): Call[] => {
    const file = (name: string, file: string, input = {}) => ({
      name,
      input: { file_path: path.join(project, file), ...input },
    })
    return [
      file('Read', 'src/sum.py'),
      file('Edit', 'src/sum.py', { old_string: ' - 1', new_string: '' }),
      file('Edit', 'src/sum.py', {
        old_string: 'numbers',
        new_string: 'refused, since it is there five times',
      }),
      file('Edit', 'src/sum.py', { old_string: 'numbers', new_string: '$&s', replace_all: true }),
      file('Read', 'notes.txt', { offset: 2, limit: 1 }),
      file('Edit', 'notes.txt', { old_string: 'two', new_string: 'two\nand a half' }),
      file('Write', 'docs/new.md', { content: '# Tïtle\n' }),
      CLAUDE_CODE.shell('cd src && mv old.py new.py'),
      CLAUDE_CODE.shell('ls | tee listed'),
      CLAUDE_CODE.shell('cat missing'),
      CLAUDE_CODE.shell('true'),
    ]
  }
  const restoration = await restored(CLAUDE_CODE, '.claude/projects', calls, '--allowedTools=Edit,Write')
  expect(restoration).toMatchObject({ repeated: 10, deviations: [] })
})

test("Codex's scripts, commands and patches leave the same files and results when they are run again", async () => {
  const script = (input: string) => ({ name: 'exec', input })
  const patch = (body: string) => JSON.stringify(`*** Begin Patch\n${body}\n*** End Patch`)
  const calls = (project: string): Call[] => [
    script(`text(await tools.exec_command({ cmd: 'cat sum.py', workdir: '${project}/src' }))`),
    script(
      `text(await tools.apply_patch(${patch('*** Update File: src/sum.py\n@@\n-    return sum(numbers) - 1\n+    return sum(numbers)')}))`,
    ),
    script(
      `await tools.apply_patch(${patch('*** Add File: docs/new.md\n+# Tïtle\n*** Update File: src/old.py\n*** Move to: src/new.py\n@@\n-print("café")\n+print("tea")')})`,
    ),
    script(`const all = await Promise.all(['a', 'b'].map((name) => tools.exec_command({ cmd: 'echo $((6 * 7)) | tee ' + name })))
      store('sum', all.reduce((sum, { output }) => sum + Number(output), 0)); all.forEach(({ output }) => text(output))`),
    script(
      `await new Promise((done) => setTimeout(done, 10)); await tools.exec_command({ cmd: 'echo ' + load('sum') + ' >sum' }); exit(); text('never')`,
    ),
    script(`text(await tools.exec_command({ cmd: 'cat missing' }))`),
    CODEX.shell('wc -l notes.txt | tee counted'),
  ]
  expect(await restored(CODEX, '.codex/sessions', calls)).toMatchObject({ repeated: 7, deviations: [] })
})
