import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { bubblewrap, tmux } from '@/scripts/testing/tools'
import { text, type Header } from '@/server/engine/log'
import { corpusPath, needsCorpus } from '@/server/formats/testing/corpus'
import { readRuns } from '@/server/formats/testing/files'
import { openSandboxes } from '@/server/sandbox/providers'
import { readTask } from '@/server/sandbox/task'
import { writeTask } from '@/server/sandbox/testing/tasks'
import { toolLog, type ToolStep } from '../../testing/tool-log'
import { recordedActions } from '../recorded-actions'
import { retestLog } from '../rollout-sandbox'
import { definitionsOf } from './harness'
import { harnessOf, requestsFor } from './registry'

const { signal } = new AbortController()

/** Runs a recording again, and gives what differed and what `show` then prints. */
async function repeated(header: Partial<Header>, steps: ToolStep[], show = 'cat answer.txt') {
  const task = await readTask(writeTask({ 'tests/test.sh': show }))
  const sandboxed = { task, sandboxes: await openSandboxes('local', signal) }
  const { restoration, tests } = await retestLog(toolLog(header, steps), sandboxed, signal)
  const deviations = restoration.deviations.map(({ step, reason, difference }) =>
    `${step}: ${reason} ${difference ?? ''}`.trim(),
  )
  return { deviations, shown: tests.output }
}

describe.skipIf(!(await bubblewrap()))('the tools of', () => {
  it('Codex run its scripts apart from this machine, and name a tool that they lack', async () => {
    const done = (output: string) => `Script completed\nWall time 0.1 seconds\nOutput:\n${output}`
    const step = (input: string, output = ''): ToolStep => ['exec', { input }, done(output)]
    const steps = [
      step(
        "store('n', 42); text([typeof process, typeof require, typeof fetch].join())",
        'undefined,undefined,undefined',
      ),
      step(
        "text(await tools.exec_command({ cmd: `echo ${load('n')} | tee answer.txt` }))",
        '{"chunk_id":"db","wall_time_seconds":5.6e-6,"exit_code":0,"original_token_count":1,"output":"42\\n"}',
      ),
      step('await tools.mcp__tracker__close({})'),
      step("const all = []; for (;;) all.push('x'.repeat(1e7) + all.length)"),
    ]
    const { deviations, shown } = await repeated({ agent: 'codex' }, steps)
    expect([shown, ...deviations]).toEqual([
      '42\n',
      expect.stringMatching(/^3: exit code 1.*no stand-in for the tool mcp__tracker__close/s),
      expect.stringMatching(/^4: exit code 1.*out of memory/s),
    ])
  })

  it('mini-swe-agent start a new shell each time, and run nothing of a reply with two actions', async () => {
    const fence = (command: string) => `THOUGHT: So.\n\n\`\`\`bash\n${command}\n\`\`\``
    const result = (code: number, output: string) =>
      `<returncode>${code}</returncode>\n<output>\n${output}</output>`
    const steps: ToolStep[] = [
      [fence('cd /tmp; false'), result(1, '')],
      [fence("echo '``` 42' >answer.txt; pwd"), result(0, '/app\n')],
      [
        fence('rm answer.txt') + fence('rm answer.txt'),
        'Please always provide EXACTLY ONE action in triple backticks',
      ],
      [`${fence('echo x >>answer.txt')}\n\`\`\`python\npass\n\`\`\``, result(0, '')],
    ]
    expect(await repeated({ agent: 'mini-swe-agent 1.15.0' }, steps)).toEqual({
      deviations: [],
      shown: '``` 42\nx\n',
    })
  })

  it('SWE-agent edit through a window, as text or as calls, but for an edit that was undone', async () => {
    const fence = (command: string) => `So.\n\`\`\`\n${command}\n\`\`\``
    const state = '\n(Open file: /app/numbers.txt)\n(Current directory: /app)\nbash-$'
    const written: ToolStep[] = [
      [fence('open "numbers.txt" 1'), `[File: /app/numbers.txt (2 lines total)]\r\n1:40\r\n2:2${state}`],
      [fence('edit 1:1\n38\n1 1\nend_of_edit'), 'File updated.'],
      [fence('edit 1:3\n(\nend_of_edit'), 'Your proposed edit has introduced new syntax error(s).'],
      [fence('search_file "1 1"'), `Found 1 matches for "1 1" in /app/numbers.txt:\nLine 2:1 1${state}`],
      [fence('export NAME=answer; cd /tmp'), state],
      [fence('cp ../app/numbers.txt /app/$NAME.txt'), state],
    ]
    expect(await repeated({ agent: 'SWE-agent' }, written)).toEqual({ deviations: [], shown: '38\n1 1\n2\n' })
    const called: ToolStep[] = [
      ['create', { filename: 'answer.txt' }, '[File: answer.txt (1 lines total)]'],
      ['insert', { text: 'a\tb\nc' }, ''],
      ['edit', { search: 'c', replace: '$& d' }, ''],
      [
        'str_replace_editor',
        { command: 'str_replace', path: '/app/answer.txt', old_str: 'd', new_str: 'e' },
        '',
      ],
    ]
    expect(await repeated({ agent: 'SWE-agent' }, called)).toEqual({
      deviations: [],
      shown: '\na       b\n$& e',
    })
  })

  it('OpenHands keep the shell, undo an edit, and name a Python cell', async () => {
    const path = '/app/answer.txt'
    const steps: ToolStep[] = [
      ['execute_bash', { command: 'cd /tmp' }, '\n[The command completed with exit code 0.]'],
      [
        'execute_bash',
        { command: 'pwd; (exit 3)' },
        '/tmp\n[Python interpreter: /bin/python]\n[Command finished with exit code 3]',
      ],
      ['str_replace_editor', { command: 'create', path, file_text: '\ta\nb\n' }, ''],
      ['str_replace_editor', { command: 'insert', path, insert_line: 1, new_str: 'between' }, ''],
      ['str_replace_editor', { command: 'str_replace', path, old_str: 'between', new_str: 'undone' }, ''],
      ['str_replace_editor', { command: 'undo_edit', path }, ''],
      [
        'str_replace_editor',
        { command: 'view', path, view_range: [2, 2] },
        `Here's the result of running \`cat -n\` on ${path}:\n     2\tbetween\n`,
      ],
      ['execute_ipython_cell', { code: '1' }, '1'],
      ['str_replace_editor', { command: 'str_replace', path, old_str: 'b', new_str: '' }, 'Edited.'],
    ]
    expect(await repeated({}, steps)).toEqual({
      deviations: [
        '8: Pleat has no stand-in for the tool execute_ipython_cell',
        expect.stringMatching(/^9: it failed[^]*in the file 2 times/),
      ],
      shown: '\ta\nbetween\nb\n',
    })
  })

  it('Terminus type into a terminal, where a program may read them', async ({ skip }) => {
    skip(!(await tmux()), 'tmux is not installed')
    const reply = (...keys: string[]) =>
      JSON.stringify({ commands: keys.map((keystrokes) => ({ keystrokes, duration: 0.1 })) })
    const screen = (...lines: string[]) =>
      `New Terminal Output:\n\nroot@f00d:/app# ${lines.join('\n')}\nroot@f00d:/app#\n`
    const steps: ToolStep[] = [
      [reply('cat numbers.txt\n'), screen('cat numbers.txt', '40', '2')],
      [reply('cat >answer.txt\n', '42', 'Enter', 'C-d'), screen('cat >answer.txt', '42')],
    ]
    expect(await repeated({ agent: 'terminus-2' }, steps)).toEqual({ deviations: [], shown: '42\n' })
  })

  it("Claude Code work under the session's own folder, and skip what the user refused", async () => {
    const file_path = '/Users/ada/sum/answer.txt'
    const steps: ToolStep[] = [
      ['Write', { file_path, content: 'a\r\na\r\ngone\r\n' }, 'Created.'],
      ['Edit', { file_path, old_string: 'a\na', new_string: '4\n2' }, 'Updated.'],
      ['MultiEdit', { file_path, edits: [{ old_string: 'gone', new_string: '' }] }, 'Updated.'],
      ['Bash', { command: 'rm answer.txt' }, "The user doesn't want to proceed with this tool use.", true],
      ['Read', { file_path, offset: 2, limit: 1 }, '     2→2\n<system-reminder>Mind.</system-reminder>'],
      ['Grep', { pattern: '^\\d0', glob: '*.{txt,md}' }, 'Found 1 file\nnumbers.txt'],
      ['Glob', { pattern: '**/n*.txt' }, '/app/numbers.txt'],
      ['Bash', { command: 'cd /tmp; false' }, 'Exit code 1', true],
      ['Bash', { command: 'pwd' }, '/tmp'],
      ['TodoWrite', { todos: [] }, 'Noted.'],
    ]
    expect(await repeated({ extra: { cwd: '/Users/ada/sum' } }, steps)).toEqual({
      deviations: [],
      shown: '4\r\n2\r\n',
    })
  })

  it('Codex apply a patch whole or not at all', async () => {
    const patch = (...lines: string[]) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n')
    const steps: ToolStep[] = [
      [
        'apply_patch',
        patch('*** Add File: a/b.txt', '+x', '+  one', '+y', '+  one', '*** Delete File: numbers.txt'),
        '',
      ],
      [
        'shell',
        {
          command: [
            'apply_patch',
            patch('*** Update File: b.txt', '*** Move to: c.txt', '@@ y', '-one', '+two'),
          ],
          workdir: 'a',
        },
        '',
      ],
      [
        'shell_command',
        { command: `apply_patch <<'EOF'\n${patch('*** Update File: a/c.txt', '@@', '+end')}\nEOF` },
        '',
      ],
      [
        'exec_command',
        { cmd: 'ls; exit 2', workdir: '/app/a' },
        'Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nc.txt\n',
      ],
      ['shell', { command: ['bash', '-lc', 'ls'] }, '{"output":"a\\n","metadata":{"exit_code":0}}'],
      [
        'apply_patch',
        { input: patch('*** Add File: d.txt', '+d', '*** Update File: a/c.txt', '-three') },
        'Success.',
      ],
    ]
    expect(await repeated({ agent: 'Codex' }, steps, 'ls; cat a/*')).toEqual({
      deviations: [expect.stringMatching(/^6: it failed/)],
      shown: 'a\nx\n  one\ny\ntwo\nend\n',
    })
  })
})

it("reads Terminus's XML, and offers tools with their fields", () => {
  const harness = harnessOf(toolLog({ agent: 'terminus-2' }, []))
  const said =
    '<response><commands><keystrokes duration="0.5">ls\n</keystrokes></commands><task_complete>true</task_complete></response>'
  const [request] = requestsFor(harness, [text(said)], { form: 'tools', language: '', opening: '' })
  expect(JSON.parse(request!.arguments)).toEqual({
    commands: [{ keystrokes: 'ls\n', duration: '0.5' }],
    task_complete: true,
  })
  for (const agent of ['Claude Code', 'Codex', 'OpenHands', 'SWE-agent', 'mini-swe-agent', 'other']) {
    const [shell] = definitionsOf(harnessOf(toolLog({ agent }, [])))
    expect(shell?.parameters).toMatchObject({
      type: 'object',
      required: [expect.stringMatching(/^(command|cmd)$/)],
    })
  }
})

it.for([
  ['mini-swe-agent/django-13265-deepseek.traj.json', []],
  ['swe-agent/pydicom-1458.traj', []],
  ['swe-agent/pandas-53652.traj', []],
  ['swe-agent/marshmallow-1867-function-calling.traj', []],
  ['swe-agent/test-repo-1c2844.traj', []],
  ['openhands/multi-swe-bench.output.jsonl', []],
  ['openhands/prontoqa-2024.output.jsonl', ['execute_ipython']],
  ['atif/terminus-linear-history/trajectory.json', []],
  ['claude-code/two-compactions-2.1.14.jsonl', []],
  ['codex/compacted-0.118.jsonl', []],
] as const)('has a tool that takes each call of %s', async ([file, lacking], context) => {
  needsCorpus(context)
  const log = (await readRuns(readFileSync(corpusPath(file)))).runs[0]!.trajectory
  const harness = harnessOf(log)
  const actions = recordedActions({ log, position: log.events.length }, harness, () => false)
  const unfit = actions.filter(({ request: { name, arguments: source } }) =>
    name === 'apply_patch' ? false : !harness.tools[name]?.fields.safeParse(JSON.parse(source)).success,
  )
  expect(actions.length).toBeGreaterThan(1)
  expect([...new Set(unfit.map(({ request }) => request.name))]).toEqual(lacking)
})
