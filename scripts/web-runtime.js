// Copies the files that the built web app loads from development dependencies into .next/node_modules, so that
// an installation needs neither Next's compiler nor its image library.
import fs from 'node:fs'
import { createRequire, isBuiltin } from 'node:module'
import path from 'node:path'
import { noticesFor, packageOf } from './notices.js'

const SERVER_ENTRIES = [
  'next',
  'next/dist/server/next-server',
  'next/dist/server/lib/start-server',
  'styled-jsx/package.json',
  'styled-jsx',
  'styled-jsx/style',
]

/** Reached only by a build, by `next dev` or by the image service. */
const UNUSED = [
  /\.(map|d\.ts|md)$|\.(dev|development)\.js$/,
  /^\/(sharp|@img|@next\/(swc|safe-image)[^/]*|typescript|caniuse-lite|baseline-browser-mapping)\//,
  /\/next\/dist\/(esm|docs|lib\/upgrade|server\/dev\/hot-reloader-(webpack|turbopack|rspack))(\/|\.js)/,
  /\/next\/dist\/server\/lib\/router-utils\/setup-dev-bundler/,
  /\/next\/dist\/compiled\/(webpack|babel|babel-packages|next-devtools|[^/]*-experimental)\//,
  /\/next-server\/[^/]*-(turbo|experimental)[^/]*$/,
]

/** How webpack refers to a package that it left out of a bundle. */
const EXTERNAL = /\bexports ?= ?((?:require|import)\("([^."][^"]*)"\))/g

function externalsOf(folder) {
  const calls = fs
    .readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.js'))
    .flatMap((file) => [...fs.readFileSync(path.join(folder, file), 'utf8').matchAll(EXTERNAL)])
    .filter(([, , name]) => !isBuiltin(name))
  return [...new Set(calls.map(([, call]) => call))]
}

export async function copyWebRuntime(root) {
  const require = createRequire(import.meta.url)
  const { nodeFileTrace } = require('next/dist/compiled/@vercel/nft')
  const { dependencies } = require('../package.json')
  const build = path.join(root, '.next')
  const modules = fs.realpathSync(path.join(root, 'node_modules'))
  const base = path.parse(modules).root

  // The tracer resolves a name as an import or as a require by the kind of file that holds it.
  const calls = [
    ...SERVER_ENTRIES.map((name) => `require("${name}")`),
    ...externalsOf(path.join(build, 'server')),
  ]
  const entries = Object.entries({ cjs: 'require', mjs: 'import' }).map(([extension, word]) => {
    const file = path.join(build, `runtime.${extension}`)
    fs.writeFileSync(file, calls.filter((call) => call.startsWith(word)).join('\n'))
    return file
  })
  const ignore = (file) => {
    const name = `/${file.replaceAll(path.sep, '/')}`.replace(/^.*?\/node_modules\//, '/')
    return packageOf(file)?.name in dependencies || UNUSED.some((pattern) => pattern.test(name))
  }
  const { fileList } = await nodeFileTrace(entries, {
    base,
    ignore,
    mixedModules: true,
    moduleSyncCatchall: true,
  })
  for (const file of entries) fs.rmSync(file)

  const files = [...fileList]
    .map((file) => path.join(base, file))
    .filter((file) => file.startsWith(modules + path.sep) && fs.statSync(file).isFile())
  for (const file of files) fs.cpSync(file, path.join(build, 'node_modules', path.relative(modules, file)))
  fs.writeFileSync(path.join(build, 'NOTICES.txt'), noticesFor(files))
}
