import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { expect, test } from '@playwright/test'
import { installGgufPython, installSmallWeights } from '../scripts/testing/models'
import { bubblewrap, llamaServer, smallModel } from '../scripts/testing/tools'
import { commandsOf, ReaderTerminal, WALK_THROUGHS } from '../scripts/testing/walk-through'

/** In place of the page's download. */
async function linkWeights(folder: string) {
  const weights = await installSmallWeights()
  mkdirSync(folder)
  for (const file of readdirSync(weights)) symlinkSync(path.join(weights, file), path.join(folder, file))
}

test('the quick commands of the walk-throughs work as they stand, and print what the pages say', async () => {
  test.setTimeout(900_000)
  const llama = await llamaServer()
  test.skip(
    !llama || !(await smallModel()) || !(await bubblewrap()),
    'llama-server, its model or bwrap is missing',
  )
  const folder = mkdtempSync(path.join(tmpdir(), 'pleat-walk-'))
  const terminal = new ReaderTerminal(folder, {
    // Other tests run beside it, and llama.cpp's threads spin while they wait for a core.
    'llama-server': `'${llama}' --threads 1`,
    python: `'${await installGgufPython()}'`,
  })
  const printed = new Map<string, string>()
  const outputOf = (start: string) => [...printed].find(([line]) => line.startsWith(start))?.[1]
  try {
    for (const { line, mark } of WALK_THROUGHS.flatMap(commandsOf)) {
      if (line.includes('--fetch')) await linkWeights(path.join(terminal.cwd, 'smol'))
      if (!mark) printed.set(line, await test.step(line, () => terminal.type(line)))
    }
    expect(outputOf('pleat usage')).toMatch(/TO APPLY IT\n.*saves .* --strategy payback/)
    const [, saved] = /16 calls cost .* Pleat saved .* \(([\d.]+)%\)/.exec(outputOf('pleat run')!)!
    expect(Number(saved)).toBeGreaterThan(15)
    expect(outputOf('pleat compare')).toMatch(/^payback is best/)
    expect(outputOf('pleat sweep')).toMatch(/^mask:keep=2,every=8 is best/)
    expect(outputOf('pleat eval')).toMatch(/append-only.*\n.*swe-mem/)
    const rows = readFileSync(path.join(terminal.cwd, 'build/train.jsonl'), 'utf8').trim().split('\n')
    const compressing = rows.filter((row) =>
      JSON.stringify(JSON.parse(row).completion).includes('start_step_number'),
    )
    expect([rows.length, compressing.length]).toEqual([40, 20])
  } finally {
    await terminal.close()
    rmSync(folder, { recursive: true })
  }
})
