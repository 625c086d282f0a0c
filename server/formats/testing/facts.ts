import { expect } from 'vitest'
import { countsOf } from '@/server/engine/log'
import { EXPORTERS, type ExportFormat } from '../exporters/registry'
import type { Run } from '../shared/run'
import type { Facts } from './corpus'
import { memoryFile, readRuns } from './files'

function totalsOf(runs: readonly Run[]): Omit<Facts, 'needles'> {
  const counts = runs.map(({ trajectory }) => countsOf(trajectory))
  const sum = (values: (number | null)[]): number | null =>
    values.includes(null) ? null : values.reduce<number>((total, value) => total + value!, 0)
  return {
    trajectories: runs.length,
    modelCalls: sum(counts.map((count) => count.modelCalls)),
    toolCalls: sum(counts.map((count) => count.toolCalls)),
    compactions: sum(counts.map((count) => count.compactions)),
    promptTokens: sum(counts.map((count) => count.recorded.promptTokens)),
    cachedTokens: sum(counts.map((count) => count.recorded.cachedTokens)),
    completionTokens: sum(counts.map((count) => count.recorded.completionTokens)),
  }
}

const exported = (runs: readonly Run[], to: ExportFormat): string =>
  runs.map((run) => EXPORTERS[to].write(run, run.trajectory)).join('\n')

/** Checks that a file gives its format and its facts, also under a meaningless name and after each export. */
export async function expectFacts(
  name: string,
  content: Uint8Array,
  format: string,
  { needles = [], ...facts }: Partial<Facts>,
): Promise<void> {
  const known = Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== null))
  const { runs, failures, files, warnings } = await readRuns(memoryFile(name, content))
  expect(failures).toEqual([])
  expect(warnings.filter(({ message }) => /internal|impossible/.test(message))).toEqual([])
  expect([...new Set(files.map((file) => file.format))]).toEqual([format])
  const totals = totalsOf(runs)
  expect(totals).toMatchObject(known)
  expect(totalsOf((await readRuns(memoryFile('x', content))).runs)).toEqual(totals)

  const asPleat = exported(runs, 'pleat')
  expect(needles.filter((needle) => !asPleat.includes(JSON.stringify(needle).slice(1, -1)))).toEqual([])
  const again = (await readRuns(asPleat)).runs
  expect(again.map(({ trajectory }) => trajectory)).toEqual(runs.map(({ trajectory }) => trajectory))
  for (const to of ['atif', 'openai'] as const) {
    expect(totalsOf((await readRuns(exported(runs, to))).runs), to).toEqual(totals)
  }
}
