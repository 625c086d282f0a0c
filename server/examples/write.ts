import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { must } from '@/server/common/control'
import { pleat } from '@/server/formats/exporters/pleat'
import { packageRoot } from '@/server/system/folders'
import { writeNewFolder } from '@/server/system/new-folder'
import { exampleRuns, exampleSessions } from './examples'
import { REPOSITORY } from './repository'

const PROGRAMS = ['examples/agent/agent.mjs', 'examples/model/serve_model.py', 'examples/model/to_gguf.py']
/** As much as a tiny model reads in half a minute on one core. */
const LINES_TO_READ = 128

async function* exampleFiles(): AsyncGenerator<[string, string]> {
  for (const log of exampleRuns())
    yield [`logs/${log.header.agent}.json`, pleat.write({ trajectory: log }, log)]
  for (const [index, log] of exampleSessions().entries())
    yield [`logs/session-${index + 1}.json`, pleat.write({ trajectory: log }, log)]
  const lines = must(REPOSITORY['tests/data/fleet.log']).split('\n').slice(0, LINES_TO_READ)
  yield ['fleet.log', `${lines.join('\n')}\n`]
  for (const file of PROGRAMS)
    yield [path.basename(file), await readFile(path.join(packageRoot(), file), 'utf8')]
}

/** What the walk-throughs use: example logs, a small agent with a file to read, and a way to serve a tiny model. */
export const writeExamples = (folder: string): Promise<void> => writeNewFolder(folder, exampleFiles())
