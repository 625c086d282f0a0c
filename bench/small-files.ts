// Imports a folder of short runs, one to a file, through the command line. The time includes its start.
// npm run -s bench -- small-files [FILES=3000]
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { Chats } from './support/chats'
import { measuredPleat } from './support/command'

const CALLS = 3
const CHARACTERS_PER_CALL = 2500

const files = Number(process.argv[2] ?? 3000)
const folder = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
try {
  const logs = path.join(folder, 'logs')
  mkdirSync(logs)
  const chats = new Chats()
  for (let file = 0; file < files; file++)
    writeFileSync(path.join(logs, `run-${file}.json`), chats.row(CALLS, CHARACTERS_PER_CALL))

  const { stdout, ...usage } = measuredPleat(folder, ['import', logs, '--json'])
  const runs = (JSON.parse(stdout) as { imported: unknown[] }).imported.length
  if (runs !== files) throw new Error(`${runs} of ${files} files were imported.`)
  console.table([{ files, ...usage }])
  console.log(`Each file took ${((1000 * usage.seconds) / files).toFixed(1)} ms (target: 3).`)
} finally {
  rmSync(folder, { recursive: true })
}
