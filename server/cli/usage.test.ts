import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { sum } from 'd3-array'
import { expect, onTestFinished, test } from 'vitest'
import { sketch } from '@/server/engine/testing/sketch'
import { pleat } from './testing/pleat'

test('usage, compare and sweep take their runs from a project and a tag', { timeout: 120_000 }, async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'pleat-usage-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  const json = async (...args: string[]) => {
    const { stdout, stderr, status } = await pleat(folder, [...args, '--json'])
    expect([status, stderr]).toEqual([0, ''])
    return JSON.parse(stdout)
  }
  const sources = { paused: 'user:9000 a1 r1 idle(20) a2 r2 idle(20) a3', brisk: 'user:3000 a1 r1 a2' }
  for (const [name, source] of Object.entries(sources)) {
    const trajectory = sketch(source, { name, model: 'claude-sonnet-4-5' })
    writeFileSync(path.join(folder, name), JSON.stringify({ format: 'pleat', version: 1, trajectory }))
    await json('import', name, '--project', 'Work', '--tag', name)
  }
  const paused = ['--project', 'work', '--tag', 'paused']
  const [none, usage, sweep, compared, unknown, mixed] = await Promise.all([
    json('usage'),
    json('usage', '--by', 'day', ...paused),
    json('sweep', '--strategy', 'mask', ...paused),
    json('compare', '--by', 'tag', ...paused),
    pleat(folder, ['sweep', '--project', 'Work', '--tag', 'other']),
    pleat(folder, ['compare', 'brisk', '--project', 'Work']),
  ])
  expect(none).toMatchObject({ runs: 0, total: null, remedies: [] })
  expect(Object.keys(usage.causes)).toEqual([
    'newInput',
    'rereading',
    'expiry',
    'otherBreaks',
    'summarising',
    'output',
  ])
  expect(sum(Object.values<number>(usage.causes))).toBeCloseTo(usage.total, 9)
  expect(usage.causes.expiry).toBeGreaterThan(usage.total / 2)
  expect(usage.groups).toMatchObject([{ key: '1970-01-01', runs: 1, calls: 3, total: usage.total }])
  expect(usage.remedies[0]).toMatchObject({ id: 'longCache', runs: 1 })
  expect(sweep.runs).toBe(1)
  expect(compared.groups).toMatchObject([{ name: 'paused' }])
  expect(unknown.stderr).toContain('No run has the tag "other".')
  expect(mixed.stderr).toContain('--project picks stored runs')

  const { stdout } = await pleat(folder, ['usage', '--project', 'Work', '--by', 'model'])
  expect(stdout).toMatch(/^2 runs, 5 calls and .* cost ~\$0\.1\d\.\n/)
  expect(stdout).toMatch(/\nclaude-sonnet-4-5 +2 +5 /)
  expect(stdout).toMatch(/Keep the cache for an hour +saves ~\$0\.0\d+ .*cache_control/)
})
