// npm's `prepare`. A checkout's own install needs only the database client, and builds the rest when it is used.
// Whatever else runs this is making a package: `npm pack`, or an install from a git URL or a folder.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import process from 'node:process'
import { dropOldChunks, ensureBundle, ensureClient, ensureWebApp, orExit, ROOT } from './artefacts.js'

const { npm_command, npm_config_global, npm_config_local_prefix = ROOT, npm_execpath } = process.env

const isOwnInstall =
  npm_config_global !== 'true' &&
  fs.realpathSync(npm_config_local_prefix) === ROOT &&
  !['pack', 'publish', 'link'].includes(npm_command)

/** npm leaves out the development dependencies of a package that it installs globally or from a folder. */
function ensureBuildTools() {
  if (fs.existsSync(path.join(ROOT, 'node_modules', 'esbuild'))) return
  const args = ['ci', '--prefix', ROOT, '--global=false', '--include=dev', '--ignore-scripts']
  const { status } = spawnSync(process.execPath, [npm_execpath, ...args], { stdio: ['ignore', 2, 2] })
  if (status !== 0) throw new Error("npm could not install Pleat's build tools.")
}

await orExit(async () => {
  if (isOwnInstall) return ensureClient()
  ensureBuildTools()
  await ensureBundle()
  dropOldChunks(0)
  await ensureWebApp()
})
