import { spawnSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { testFolder } from '@/server/store/testing/test-store'
import { packageRoot } from '@/server/system/folders'

test('the build’s scripts load with no dependency installed, as in an install from a git URL', () => {
  const cwd = testFolder()
  for (const name of ['scripts', 'package.json'])
    cpSync(path.join(packageRoot(), name), path.join(cwd, name), { recursive: true })
  const options = { cwd, env: { NODE_ENV: 'test' }, encoding: 'utf8' } as const
  const { status, stderr } = spawnSync(process.execPath, ['scripts/artefacts.js'], options)
  expect([status, stderr]).toEqual([0, ''])
})
