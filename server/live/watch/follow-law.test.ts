import { readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { fixturePath } from '@/server/formats/requests/testing/samples'
import { corpusPath, needsCorpus, newLogPath } from '@/server/formats/testing/corpus'
import { followInPieces } from '../testing/followed-folder'

// Set these to search further.
const seed = Number(process.env.FOLLOW_SEED ?? 1)
const more = Number(process.env.FOLLOW_PIECES ?? 1)

/** A log, and the files in a folder beside it. */
function filesOf(log: string, folder?: string): [string, Buffer][] {
  const parts = folder ? readdirSync(join(dirname(log), folder)).map((name) => join(folder, name)) : []
  return [basename(log), ...parts].map((name) => [name, readFileSync(join(dirname(log), name))])
}

describe('a log that is followed in random pieces is stored as one that is imported whole', () => {
  it.for([
    ['claude-code/2.1.jsonl', 's1/subagents'],
    ['claude-code/2.1.358.jsonl'],
    ['claude-code/1.0.jsonl'],
    ['claude-code/stream.jsonl'],
    ['codex/0.140.jsonl'],
    ['codex/0.46.jsonl'],
    ['gemini-cli/checkpoints.jsonl'],
    ['openhands/sdk.jsonl'],
  ])('%s', async ([log, folder]) => {
    const files = filesOf(fixturePath(log!), folder)
    const { followed } = await followInPieces(files, { pieces: 12 * more, seed })
    expect(followed).toBeGreaterThan(0)
  })

  const SESSION = 'claude-code/6d590f7e-b18e-438f-939f-421c18d3620f'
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
