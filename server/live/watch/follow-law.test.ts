import { readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { detect } from '@/server/formats/detect'
import { fixturePath } from '@/server/formats/requests/testing/samples'
import { corpusPath, needsCorpus, newLogPath } from '@/server/formats/testing/corpus'
import { memoryFile } from '@/server/formats/testing'
import { followInPieces } from '../testing/followed-folder'

// Set these to search further.
const seed = Number(process.env.FOLLOW_SEED ?? 1)
const more = Number(process.env.FOLLOW_PIECES ?? 1)

/** A log, and the files in a folder beside it. */
function filesOf(log: string, folder?: string): [string, Buffer][] {
  const parts = folder ? readdirSync(join(dirname(log), folder)).map((name) => join(folder, name)) : []
  return [basename(log), ...parts].map((name) => [name, readFileSync(join(dirname(log), name))])
}

async function hasFollow(name: string) {
  const found = await detect(memoryFile(name, readFileSync(fixturePath(name))))
  return found.kind === 'log' && found.importer.follow !== undefined
}

/** Two whose importers have only `read`, and then every sample of a format that is read by the line. */
const FOLLOWED = ['gemini-cli/checkpoints.jsonl', 'openhands/sdk.jsonl']
for (const name of readdirSync(fixturePath(''), { recursive: true, encoding: 'utf8' }).sort())
  if (name.endsWith('.jsonl') && !/subagents|agent-0/.test(name) && (await hasFollow(name)))
    FOLLOWED.push(name)

const SESSION = 'claude-code/6d590f7e-b18e-438f-939f-421c18d3620f'

describe('a log that is followed in random pieces is stored as one that is imported whole', () => {
  it('claude-code, with sub-agents', async () => {
    const files = filesOf(fixturePath('claude-code/2.1.jsonl'), 's1/subagents')
    expect((await followInPieces(files, { pieces: 16 * more, seed })).followed).toBeGreaterThan(8)
  })

  it.for(FOLLOWED)('%s', async (log) => {
    const { followed } = await followInPieces(filesOf(fixturePath(log)), {
      pieces: 10 * more,
      every: 2,
      seed,
    })
    expect(followed).toBeGreaterThan(0)
  })

  it.for([
    [corpusPath(`${SESSION}.jsonl`), `${basename(SESSION)}/subagents`],
    [corpusPath('codex/compacted-0.118.jsonl')],
    [newLogPath('claude-code/recent-2.1.199.jsonl')],
  ])('the real %s', { timeout: 120_000 * more }, async ([log, folder], context) => {
    needsCorpus(context)
    const { followed } = await followInPieces(filesOf(log!, folder), { pieces: 16 * more, every: 8, seed })
    expect(followed).toBeGreaterThan(7)
  })
})

describe('a long log has an import’s events after each step, and all the rest once it has caught up', () => {
  it.for([
    ['claude-code/2.1.jsonl', 's1/subagents'],
    ['claude-code/2.1.358.jsonl'],
    ['codex/0.140.jsonl'],
    ['pi/tree.jsonl'],
    ['kimi/agents/main/wire.jsonl'],
  ])('%s', async ([log, folder]) => {
    const options = { pieces: 14 * more, every: 3, seed, isLong: true }
    const { leftBehind } = await followInPieces(filesOf(fixturePath(log!), folder), options)
    expect(leftBehind).toBeGreaterThan(3)
  })

  it.for([
    [corpusPath(`${SESSION}.jsonl`), `${basename(SESSION)}/subagents`],
    [corpusPath('claude-code/two-compactions-2.1.14.jsonl')],
  ])('the real %s', { timeout: 120_000 * more }, async ([log, folder], context) => {
    needsCorpus(context)
    const options = { pieces: 30 * more, every: 10, seed, isLong: true }
    expect((await followInPieces(filesOf(log!, folder), options)).leftBehind).toBeGreaterThan(15)
  })
})
