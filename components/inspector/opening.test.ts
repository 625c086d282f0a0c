import { build } from 'esbuild'
import { expect, it } from 'vitest'

/** What they pull in would have to load and run before the timeline is drawn. */
const HEAVY = /^(zod|@ariakit|gpt-tokenizer|monaco-editor|@monaco-editor|react-markdown|lowlight)\b/

it('loads no heavy library before a run is on screen', async () => {
  const { metafile } = await build({
    entryPoints: [
      'components/inspector/run-page.tsx',
      'components/shell/top-bar.tsx',
      'components/shell/providers.tsx',
    ],
    bundle: true,
    packages: 'external',
    loader: { '.css': 'empty', '.module.css': 'empty' },
    plugins: [
      {
        name: 'eager only',
        setup: ({ onResolve }) =>
          onResolve({ filter: /./ }, ({ kind }) =>
            kind === 'dynamic-import' ? { external: true } : undefined,
          ),
      },
    ],
    outdir: 'unused',
    write: false,
    metafile: true,
    logLevel: 'error',
  })
  // The engine's index files name modules that a page does not use, and the bundler leaves those out.
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))
  const imports = bundled.flatMap((file) =>
    metafile.inputs[file].imports
      .filter(({ kind }) => kind === 'import-statement')
      .map(({ path }) => ({ file, path })),
  )
  expect(imports).toContainEqual({ file: 'components/inspector/view-params.ts', path: 'nuqs' })
  expect(imports.filter(({ path }) => HEAVY.test(path))).toEqual([])
})
