import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { beforeEach, describe, expect, it } from 'vitest'
import { openPaths } from './read'
import {
  corpusPath,
  hasCorpus,
  manifest,
  needsCorpus,
  newLogPath,
  newLogs,
  readRuns,
  type Facts,
} from './testing'
import { expectFacts } from './testing/facts'

/** Where the raw file shows the manifest to be wrong. */
const CORRECTIONS: Record<string, Partial<Facts>> = {
  // Line 473 has no parent, and holds the summary that Claude Code 1.0 writes when it runs out of context.
  'claude-code/inline-sidechains-1.0.29.jsonl': { compactions: 1 },
}

describe('real logs', () => {
  beforeEach(needsCorpus)

  // Without the manifest, `it.each` makes no test at all. This one stands for them in the list of skipped tests.
  if (!hasCorpus) it('each file gives its facts', needsCorpus)

  it.each(manifest())(
    '$file gives its facts, under any name and after any export',
    ({ file, format, facts }) =>
      expectFacts(basename(file), readFileSync(corpusPath(file)), format, { ...facts, ...CORRECTIONS[file] }),
  )

  it.each(newLogs())(
    'new-logs/$file gives its facts, under any name and after any export',
    ({ file, format, facts }) => expectFacts(basename(file), readFileSync(newLogPath(file)), format, facts),
  )

  it('folds companions into their logs, in any order of listing', async () => {
    for (const { file, companions = [] } of manifest().filter((entry) => entry.companions)) {
      const { files } = await readRuns(openPaths([...companions, file].map((path) => corpusPath(path))))
      expect(files.map((read) => read.file.path)).toEqual([corpusPath(file)])
      expect(files[0]!.companions).toHaveLength(companions.length)
    }
  })

  it('joins the SWE-bench report to a folder of runs, and to one run that is named alone', async () => {
    const entries = manifest().filter(({ file }) => file.includes('sympy-verified/'))
    const expected = entries.map(({ resolved }) => (resolved ? 'success' : 'failure'))
    const folder = await readRuns(openPaths([corpusPath('mini-swe-agent/sympy-verified')]))
    const byPath = new Map(
      folder.files.map(({ file }, index) => [file.path, folder.runs[index]!.trajectory.header]),
    )
    expect(entries.map(({ file }) => byPath.get(corpusPath(file))?.outcome)).toEqual(expected)
    expect([...folder.failures, ...folder.skipped]).toEqual([])

    const alone = await readRuns(openPaths([corpusPath(entries[0]!.file)]))
    expect(alone.runs[0]!.trajectory.header.outcome).toBe(expected[0])
  })
})
