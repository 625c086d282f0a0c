import { mkdir, readdir, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { UserError } from '@/server/common/control'

/** Writes files, each a path and its text, into a folder that is new or empty. Shell scripts can be run. */
export async function writeNewFolder(folder: string, files: AsyncIterable<[string, string]>): Promise<void> {
  await mkdir(folder, { recursive: true })
  if ((await readdir(folder)).length > 0)
    throw new UserError(`${folder} is not empty. Name a new folder, so that nothing is written over.`)
  for await (const [file, content] of files) {
    const target = path.join(folder, file)
    await mkdir(path.dirname(target), { recursive: true })
    await writeFile(target, content, { mode: file.endsWith('.sh') ? 0o755 : 0o644 })
  }
}
