// Builds what a checkout needs in order to run, each part only when it is missing or stale.
// Plain JavaScript, so that the check costs no compiler start. Nothing here writes to standard output.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import process from 'node:process'
import { setTimeout as sleep } from 'node:timers/promises'
import { noticesFor, packageOf } from './notices.js'
import { postgresSchema } from './postgres-schema.js'
import { vocabularyModule } from './vocabulary.js'

export const ROOT = path.dirname(import.meta.dirname)

const at = (...names) => path.join(ROOT, ...names)
const read = (file) => (fs.existsSync(at(file)) ? fs.readFileSync(at(file), 'utf8') : undefined)

/** Readers see the old file or the new one, never a part. */
function replaceFile(file, content, mode) {
  const draft = `${file}.${process.pid}.tmp`
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(draft, content, { mode })
  fs.renameSync(draft, file)
}

function digestOf(files) {
  const hash = createHash('sha256')
  for (const file of files) hash.update(`${file}\0${read(file)}\0`)
  return hash.digest('hex')
}

function isAbandoned(lock) {
  try {
    const holder = Number(fs.readFileSync(lock, 'utf8'))
    if (holder === 0) return Date.now() - fs.statSync(lock).mtimeMs > 5000
    process.kill(holder, 0)
    return false
  } catch (error) {
    return error.code === 'ESRCH'
  }
}

/** Of several processes that find a part stale, one builds it while the others wait. */
async function ensure(name, isFresh, build) {
  const lock = at('.cache', `${name}.lock`)
  while (!isFresh()) {
    try {
      fs.mkdirSync(path.dirname(lock), { recursive: true })
      fs.writeFileSync(lock, String(process.pid), { flag: 'wx' })
    } catch (error) {
      if (error.code !== 'EEXIST') throw error
      if (isAbandoned(lock)) fs.rmSync(lock, { force: true })
      await sleep(100)
      continue
    }
    try {
      if (!isFresh()) await build()
      return
    } finally {
      fs.rmSync(lock, { force: true })
    }
  }
}

export function runTool(entry, args, stdio) {
  const script = createRequire(import.meta.url).resolve(entry)
  const env = { ...process.env, CHECKPOINT_DISABLE: '1', NEXT_TELEMETRY_DISABLED: '1' }
  const { status, stderr } = spawnSync(process.execPath, [script, ...args], { cwd: ROOT, env, stdio })
  if (status !== 0) throw new Error(`${entry.split('/')[0]} ${args[0]} failed.\n${stderr ?? ''}`)
}

const CLIENT = 'server/store/generated'

const filesUnder = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)))

/** Generated aside and then put in place, since Prisma empties its output folder while others may be reading it. */
function generateClients() {
  const drafts = at('.cache', 'client')
  const schema = read('prisma/schema.prisma')
  fs.rmSync(drafts, { recursive: true, force: true })
  for (const [name, text, output] of [
    ['sqlite', schema, 'out'],
    ['postgres', postgresSchema(schema), 'out/postgres'],
  ]) {
    const file = path.join(drafts, `${name}.prisma`)
    replaceFile(file, text.replace(/output\s*=\s*".*"/, `output = "${output}"`))
    runTool('prisma/build/index.js', ['generate', '--schema', file], 'pipe')
  }
  const files = filesUnder(path.join(drafts, 'out'))
  for (const file of files) replaceFile(at(CLIENT, file), fs.readFileSync(path.join(drafts, 'out', file)))
  for (const file of filesUnder(at(CLIENT))) if (!files.includes(file)) fs.rmSync(at(CLIENT, file))
}

/**
 * The source that is generated: the tokenizer's vocabulary, and the client for SQLite, whose types all code uses, with
 * the one for PostgreSQL in a folder of it.
 */
export async function ensureClient() {
  const stamp = `${CLIENT}/.digest`
  const digest = digestOf(['prisma/schema.prisma', 'scripts/postgres-schema.js', 'scripts/vocabulary.js'])
  await ensure(
    'client',
    () => read(stamp) === digest,
    () => {
      generateClients()
      replaceFile(at('server/common/generated/o200k.ts'), vocabularyModule())
      replaceFile(at(stamp), digest)
    },
  )
}

const BUNDLE_STAMP = 'dist/inputs.json'
const CHUNK_LIFETIME_MS = 24 * 60 * 60 * 1000

const changedAt = (file) => fs.statSync(at(file), { throwIfNoEntry: false })?.ctimeMs

function bundleIsFresh() {
  const stamp = read(BUNDLE_STAMP)
  if (stamp === undefined || !fs.existsSync(at('dist/cli.js'))) return false
  const { startedAt, inputs } = JSON.parse(stamp)
  return inputs.every((file) => changedAt(file) <= startedAt)
}

/** Deletes the chunks of earlier bundles that are older than this. */
export function dropOldChunks(milliseconds) {
  const { startedAt, outputs } = JSON.parse(read(BUNDLE_STAMP))
  for (const file of fs.readdirSync(at('dist/chunks')).map((name) => `dist/chunks/${name}`)) {
    if (!outputs.includes(file) && changedAt(file) < startedAt - milliseconds) fs.rmSync(at(file))
  }
}

/** What bundled CommonJS expects to find. */
const REQUIRE = `import { createRequire as requireFor } from 'node:module'; const require = requireFor(import.meta.url);`

const ENTRIES = {
  cli: 'server/cli/main.ts',
  library: 'server/api/library/main.ts',
  worker: 'server/jobs/worker.ts',
  'job-host': 'server/jobs/host.ts',
  'aside-worker': 'server/api/aside/worker.ts',
  'sweep-worker': 'server/compare/sweep-worker.ts',
  embedded: 'server/inference/embedded/host.ts',
  embedder: 'server/inference/embedding/host.ts',
  recorder: 'server/live/record/worker.ts',
}

/** An import waits for these threads. Shared chunks would bring them Prisma and all else that any entry uses. */
const LONE_ENTRIES = { 'import-worker': 'server/runs/importing/worker.ts' }

/**
 * Development dependencies are bundled, which makes an installation smaller and a start faster. A dependency is
 * what cannot be, or what the web app must share with it: Prisma knows a fragment of SQL by its class.
 */
async function compile(entryPoints) {
  const { build } = await import('esbuild')
  return build({
    absWorkingDir: ROOT,
    entryPoints,
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    // Every process and thread parses its chunks anew. Names stay, and lines are short enough to quote in a trace.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    splitting: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    external: Object.keys(JSON.parse(read('package.json')).dependencies),
    // Prisma's adapter imports this client, with WebSockets and TLS, and sqlite-adapter.ts stands in for it.
    alias: { '@libsql/client': './scripts/no-libsql-client.js' },
    banner: { js: REQUIRE },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    metafile: true,
    write: false,
    logLevel: 'silent',
  })
}

async function bundle() {
  const startedAt = Date.now()
  const builds = await Promise.all([ENTRIES, LONE_ENTRIES].map(compile))
  const outputFiles = builds.flatMap((build) => build.outputFiles)
  const sources = [...new Set(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)))]
  replaceFile(at('dist/NOTICES.txt'), noticesFor(sources.map((file) => at(file))))
  // Entries go last, and old chunks stay for a day, since a running server loads its chunks late.
  const isEntry = (file) => Number(path.dirname(file.path) === at('dist'))
  for (const file of outputFiles.sort((a, b) => isEntry(a) - isEntry(b))) {
    replaceFile(file.path, file.contents, isEntry(file) ? 0o755 : 0o644)
  }
  const inputs = [...sources.filter((file) => !packageOf(file)), 'scripts/artefacts.js', 'package-lock.json']
  const outputs = builds.flatMap(({ metafile }) => Object.keys(metafile.outputs))
  replaceFile(at(BUNDLE_STAMP), JSON.stringify({ startedAt, inputs, outputs }))
  dropOldChunks(CHUNK_LIFETIME_MS)
}

export async function ensureBundle() {
  await ensureClient()
  await ensure('bundle', bundleIsFresh, bundle)
}

function webInputs() {
  const sources = ['app', 'components', 'server', 'public']
    .filter((folder) => fs.existsSync(at(folder)))
    .flatMap((folder) => fs.readdirSync(at(folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(ROOT, path.join(entry.parentPath, entry.name)))
    .filter((file) => !/\.test\.tsx?$|[\\/](testing|fixtures|generated)[\\/]/.test(file))
  return [
    ...sources.sort(),
    'next.config.mjs',
    'scripts/artefacts.js',
    'package-lock.json',
    'prisma/schema.prisma',
  ]
}

const WEB_APP = 'dist/web'

/**
 * Puts Next's standalone output where a package takes it from. Its other files, such as a copy of `.env`, stay
 * behind. Links are followed, since a package can hold none.
 */
async function placeWebApp() {
  const standalone = at('.next/standalone')
  const copy = (from, name) =>
    fs.promises.cp(path.join(from, name), at(WEB_APP, name), { recursive: true, dereference: true })
  fs.rmSync(at(WEB_APP), { recursive: true, force: true })
  for (const name of ['.next', 'node_modules', 'package.json']) await copy(standalone, name)
  for (const name of ['.next/static', 'public', 'next.config.mjs']) await copy(ROOT, name)
  const modules = filesUnder(path.join(standalone, 'node_modules')).map((file) => at('node_modules', file))
  replaceFile(at(WEB_APP, 'NOTICES.txt'), noticesFor(modules))
}

export async function ensureWebApp() {
  const stamp = `${WEB_APP}/pleat.digest`
  const digest = digestOf(webInputs())
  await ensure(
    'web',
    () => read(stamp) === digest,
    async () => {
      process.stderr.write('Building the web app. This can take a minute, once.\n')
      runTool('next/dist/bin/next', ['build'], ['ignore', 2, 2])
      await placeWebApp()
      replaceFile(at(stamp), digest)
    },
  )
}

/** Ends the process with the cause, and no stack, if a build fails. */
export async function orExit(build) {
  try {
    await build()
  } catch (error) {
    process.stderr.write(`${error.message}\n`)
    process.exit(1)
  }
}
