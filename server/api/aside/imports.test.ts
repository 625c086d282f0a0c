import { build } from 'esbuild'
import { expect, it } from 'vitest'

const ENTRIES = ['server/api/root.ts', 'server/api/v1/registry.ts']

it('loads no vocabulary with the API, which would hold the web thread up', async () => {
  const { metafile } = await build({
    entryPoints: ENTRIES,
    bundle: true,
    packages: 'external',
    format: 'esm',
    outdir: 'unused',
    write: false,
    metafile: true,
    logLevel: 'silent',
  })
  const chains = new Map(ENTRIES.map((entry) => [entry, entry]))
  for (const [file, chain] of chains)
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind === 'import-statement' && !chains.has(path)) chains.set(path, `${chain} > ${path}`)
  expect(chains.has('server/runs/read.ts')).toBe(true)
  expect(chains.get('server/common/tokens.ts'), 'Import it where it is used, with import().').toBeUndefined()
})
