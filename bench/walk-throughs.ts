/**
 * Follows the three walk-throughs in docs/ from an empty folder, with their download and their training, and times each command.
 *
 *   npm run -s bench -- walk-throughs
 */
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { installPython, torchEnvironment } from '@/scripts/testing/programs'
import { llamaServer, trlPython } from '@/scripts/testing/tools'
import { commandsOf, ReaderTerminal, WALK_THROUGHS } from '@/scripts/testing/walk-through'
import { must } from '@/server/common/control'

const python = must(await trlPython(), 'Python with TRL')

const folder = mkdtempSync(path.join(tmpdir(), 'pleat-walk-'))
const terminal = new ReaderTerminal(folder, {
  'llama-server': `'${must(await llamaServer(), 'llama-server')}'`,
  python: `'${await installPython(['gguf==0.19.0', 'huggingface_hub'])}'`,
  trl: `env LD_LIBRARY_PATH='${torchEnvironment(python).LD_LIBRARY_PATH}' '${path.join(python, '..', 'trl')}'`,
})
console.log(`In ${folder}`)
try {
  for (const { line, mark } of WALK_THROUGHS.flatMap(commandsOf)) {
    if (mark === 'yours') continue
    console.log(`\n$ ${line}`)
    const start = performance.now()
    console.log(`${await terminal.type(line)}(${Math.round((performance.now() - start) / 1000)} s)`)
  }
} finally {
  await terminal.close()
}
