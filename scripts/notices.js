// The licences of the packages whose code a build carries.
import fs from 'node:fs'
import path from 'node:path'

/** The innermost installed package that a file belongs to. */
export function packageOf(file) {
  const match = /^(?:.*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll(path.sep, '/'))
  return match ? { folder: match[0], name: match[1] } : undefined
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
  const texts = fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice)/i.test(entry.name))
    .map((entry) => fs.readFileSync(path.join(folder, entry.name), 'utf8').trim())
  return [`==== ${name} ${version} (${license}) ====`, ...texts].join('\n\n')
}

export function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => packageOf(file)?.folder ?? []))
  return `${[...folders].sort().map(noticeOf).join('\n\n')}\n`
}
