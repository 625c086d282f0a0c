// Imports a JSONL file of runs and one a tenth of its size through the command line.
// npm run -s bench -- import [MEGABYTES=1000]
import { appendFileSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { Chats } from './support/chats'
import { measuredPleat } from './support/command'

function importOf(megabytes: number): Record<string, number> & { seconds: number } {
  const folder = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
  try {
    const file = path.join(folder, 'runs.jsonl')
    const chats = new Chats()
    do appendFileSync(file, chats.row(40, 2500))
    while (statSync(file).size < megabytes * 1e6)

    const { stdout, ...usage } = measuredPleat(folder, ['import', file, '--json'])
    return {
      megabytes,
      runs: (JSON.parse(stdout) as { imported: unknown[] }).imported.length,
      ...usage,
      databaseMB: Math.round(statSync(path.join(folder, 'pleat.db')).size / 1e6),
    }
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const megabytes = Number(process.argv[2] ?? 1000)
const [small, large] = [importOf(megabytes / 10), importOf(megabytes)]
console.table([small, large])
console.log(
  `Ten times the input took ${(large.seconds / small.seconds).toFixed(1)} times as long (target: 12).`,
)
console.log(`Peak memory was ${large.peakMemoryMB} MB (target: under 1,000 for 1,000 MB of input).`)
