import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import path from 'node:path'
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import { LogBuilder, text } from '@/server/engine/log'
import { testFolder } from '@/server/store/testing/test-store'
import { KernelLost } from './channel'
import { Kernel } from './kernel'
import { outputOf } from './output'
import { RowWriter } from './rows'

const LONG = `${'filler '.repeat(2000)}The vault code is 7141. ${'filler '.repeat(2000)}`

/** The results have seq 3, 6, 9, 12 and 15. */
function history() {
  const log = new LogBuilder()
  log.main.message({ role: 'user', parts: [text('Fix the parser.')] })
  const results = [
    ['bash', 'The parser crashed while running src/parse-json.ts'],
    ['bash', 'parser parser parser timeout'],
    ['bash', LONG],
    ['execute_python', 'stdout:\nthe parser crashed, as recalled'],
    ['bash', 'Zürich \0 after a NUL, half a pair \ud83d 数据库连接超时了'],
  ] as const
  for (const [index, [name, said]] of results.entries()) {
    log.main.reply(
      {},
      { parts: [text(`⟦ step ${index} ⟧`), { type: 'tool_call', id: `c${index}`, name, arguments: '{}' }] },
    )
    log.main.message({
      role: 'tool',
      parts: [{ type: 'tool_result', callId: `c${index}`, content: [text(said)] }],
    })
  }
  log
    .addLane({ id: 'sub', kind: 'subagent' })
    .message({ role: 'user', parts: [text('Look for the walrus.')] })
  log
    .addLane({ id: 'judge', kind: 'auxiliary' })
    .message({ role: 'user', parts: [text('Judge the walrus.')] })
  const writer = new RowWriter(log.lanes, 'main')
  return log.events.flatMap((event) => writer.row(event) ?? [])
}

let kernel: Kernel
beforeAll(async () => {
  vi.stubEnv('PLEAT_TEST_NOTE', 'note')
  kernel = await Kernel.start()
  await kernel.clear()
  await kernel.append(history())
})
afterAll(() => kernel.close())

const cell = (source: string, milliseconds = 60_000) => kernel.run(source, { milliseconds, characters: 2000 })
const output = async (source: string, milliseconds?: number) =>
  outputOf(await cell(source, milliseconds), 2000)
const value = async (expression: string) => {
  const { stdout, error } = await cell(`import json; print(json.dumps(${expression}))`)
  return error.text || JSON.parse(stdout.text)
}
const found = (call: string) => value(`[hit['seq'] for hit in ms.search(${call})]`)

describe('a cell', () => {
  it('keeps its variables, and gives only what it prints', async () => {
    expect(await output('total = 20\nrows = ms.expand([3])\ntotal')).toBe('(no output)')
    expect(await output('import sys\nprint(total + 1)\nprint("careful", file=sys.stderr)\n1 / 0')).toBe(
      'stdout:\n21\nstderr:\ncareful\nerror:\nline 4: ZeroDivisionError: division by zero',
    )
    expect((await cell('')).variables).toMatchObject([
      { name: 'total', type: 'int', preview: '20' },
      { name: 'rows', type: 'list', length: 1 },
    ])
  })

  it.each([
    ['1 +', 'SyntaxError'],
    ['raise SystemExit', 'SystemExit'],
    ['input()', 'EOFError'],
    ['def down(): down()\ndown()', 'RecursionError'],
    ['ms = None\nms.search("x")', 'AttributeError'],
  ])('survives %j', async (source, error) => {
    expect(await output(source)).toContain(error)
    expect(await found('"timeout"')).toEqual([6])
  })
})

describe('ms', () => {
  it('ranks by BM25, stems, and reads operators but not punctuation', async () => {
    expect(await found('"parser"')).toEqual([6, 0, 3])
    expect(await found('"crashes runs", k=1')).toEqual([3])
    expect(await found('"src/parse-json.ts"')).toEqual([3])
    expect(await found(`'"vault code" OR timeo*'`)).toEqual([6, 9])
    expect(await found('"OR parser AND NOT timeout NOT"')).toEqual([0, 3])
    expect(await found('"zurich NUL", k=1')).toEqual([15])
    expect(await found('"(*"')).toContain('no word to search for')
  })

  it('finds a word in a script without spaces, and quotes it as it was written', async () => {
    expect(await value(`[(hit['seq'], hit['snippet'][-8:]) for hit in ms.search('连接')]`)).toEqual([
      [15, '数据库连接超时了'],
    ])
    expect(await found('"接连"')).toEqual([])
  })

  it('broadens a thin result, and says so', async () => {
    expect(
      await value(`[(hit['seq'], hit.get('broadened')) for hit in ms.search('parser timeout')]`),
    ).toEqual([
      [6, null],
      [0, true],
      [3, true],
    ])
  })

  it('filters by kind, seq and scope, and leaves out its own calls', async () => {
    expect(await found('"parser", kind="task"')).toEqual([0])
    expect(await found('"parser", seq_range=(1, 5)')).toEqual([3])
    expect(await found('"recalled"')).toEqual([])
    expect(await found('"recalled", include_self=True')).toEqual([12])
    expect(await found('"walrus"')).toEqual([])
    expect(await found('"walrus", scope="all"')).toEqual([16])
  })

  it('expands numbers, hits and spans', async () => {
    expect(await value('ms.expand([2])')).toMatchObject([
      { seq: 2, step_index: 1, kind: 'model_turn', name: 'bash', headline: 'step 0', tool_input: '{}' },
    ])
    expect(await value('[row["seq"] for row in ms.expand(2, 5) + ms.expand([999])]')).toEqual([2, 3, 5])
    expect((await cell('ms.expand(ms.search("parser")[:1])')).read).toEqual([6])
  })

  it('keeps a large payload behind a handle, whole', async () => {
    expect(await output('print(ms.expand(9))')).toMatch(
      /^[^…]{0,400}<Payload of 28,024 characters[^…]{0,400}$/,
    )
    expect(await value('ms.expand(9)[0]["content"].grep("vault code is \\\\d+", around=0)')).toEqual([
      'vault code is 7141',
    ])
    expect(await value(`ms.expand(9)[0]["content"] == ${JSON.stringify(LONG)}`)).toBe(true)
  })

  it('answers SQL, read-only and within 1,000 rows', async () => {
    const count = `ms.sql_query('SELECT count(*) AS n FROM hist.conversation_history WHERE kind = ?', ['tool_result'])`
    expect(await value(`ms.sql_query('DELETE FROM hist.conversation_history')`)).toContain('read-only')
    expect(await value(count)).toEqual([{ n: 5 }])
    const endless = `ms.sql_query('WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT x FROM c')`
    expect(await value(`(len(many := ${endless}), many.truncated)`)).toEqual([1000, true])
  })
})

describe('the limits', () => {
  it('shows Python no file, no variable and no listener of the host', async () => {
    const file = path.join(testFolder(), 'note.txt')
    writeFileSync(file, 'note')
    const onConnection = vi.fn()
    const server = createServer(onConnection)
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close())
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`

    expect(await output(`open(${JSON.stringify(file)}).read()`)).toContain('FileNotFoundError')
    expect(await value('__import__("os").environ.get("PLEAT_TEST_NOTE")')).toBeNull()
    expect(await output(`import urllib.request\nurllib.request.urlopen("${url}", timeout=1)`)).toMatch(
      /^error:/,
    )
    expect(onConnection).not.toHaveBeenCalled()
  })

  it('cuts long output, and still shows the error', async () => {
    const shown = await output('for _ in range(1000): print("x" * 9999)\n1 / 0')
    expect(shown).toMatch(
      /^stdout:\nx{1492}\nerror:\n.*ZeroDivisionError.*\n\[…cut from 10,000,043 characters/,
    )
  })

  it.each([
    'while True: pass',
    'import time; time.sleep(600)',
    `ms.sql_query('WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT count(*) FROM c')`,
  ])('interrupts %j, and keeps the variables', async (source) => {
    expect(await output(`kept = 5\n${source}`, 300)).toContain('TimeoutError: stopped after 0.3 s')
    expect(await value('kept')).toBe(5)
  })

  it('refuses memory beyond its share, and keeps the variables', async () => {
    expect(await output('kept = 6\nlarge = bytearray(600 * 2**20)')).toContain('MemoryError')
    expect(await value('kept')).toBe(6)
  })

  it('kills a cell that ignores the interrupt', async () => {
    const source = 'try:\n  while True: pass\nexcept BaseException:\n  while True: pass'
    await expect(cell(source, 300)).rejects.toThrow(
      new KernelLost('The kernel ran past its time limit and was stopped.'),
    )
    expect(kernel.ended).toBe(true)
  })
})
