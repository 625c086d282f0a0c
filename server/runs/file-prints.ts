import { createHash } from 'node:crypto'
import { posix } from 'node:path'
import { hashText } from '@/server/common/hash'
import type { Original } from '@/server/store/sources'

export interface SizedFile extends Original {
  readonly size: number
}

/** What a file held when it was read: a digest of its name, its size, and the start of its SHA-256. */
export type FilePrint = readonly [name: string, size: number, digest: string]

const DIGEST_LENGTH = 24

export const nameDigestOf = (path: string): string => hashText(posix.basename(path)).slice(0, 8)

export const printFrom = (path: string, size: number, sha256: string): FilePrint => [
  nameDigestOf(path),
  size,
  sha256.slice(0, DIGEST_LENGTH),
]

const digests = new WeakMap<SizedFile, Map<number, Promise<string>>>()

async function digest(file: SizedFile, size: number): Promise<string> {
  const hash = createHash('sha256')
  for await (const piece of size === file.size ? file.raw() : file.raw(0, size)) hash.update(piece)
  return hash.digest('hex')
}

/** The SHA-256 of a file, or of its first bytes. All the runs of a file ask for the same, so it is remembered. */
export function sha256Of(file: SizedFile, size = file.size): Promise<string> {
  const known = digests.get(file) ?? new Map<number, Promise<string>>()
  digests.set(file, known)
  const result = known.get(size) ?? digest(file, size)
  known.set(size, result)
  return result
}

/** Spares the reading, where another thread has done it. */
export function noteSha256(file: SizedFile, sha256: string): void {
  digests.set(file, new Map([[file.size, Promise.resolve(sha256)]]))
}

export async function printsOf(files: readonly SizedFile[]): Promise<FilePrint[]> {
  const prints = []
  for (const file of files) prints.push(printFrom(file.path, file.size, await sha256Of(file)))
  return prints
}

export const beginsWith = async (file: SizedFile, [, size, start]: FilePrint): Promise<boolean> =>
  size <= file.size && (await sha256Of(file, size)).startsWith(start)

/** Whether some files still hold, at their start, all that each of the earlier ones held. */
export async function continuesAll(
  files: readonly SizedFile[],
  earlier: readonly FilePrint[],
): Promise<boolean> {
  const byName = new Map(files.map((file) => [nameDigestOf(file.path), file]))
  for (const print of earlier) {
    const likely = [byName.get(print[0]), files[0], ...files.filter(({ size }) => size === print[1])]
    let isHeld = false
    for (const file of likely) isHeld ||= file !== undefined && (await beginsWith(file, print))
    if (!isHeld) return false
  }
  return earlier.length > 0
}
