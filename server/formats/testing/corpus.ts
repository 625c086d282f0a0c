import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { TestContext } from 'vitest'
import type { SourceFile } from '../importer'
import { memoryFile } from './files'

/** Real logs from other projects. They are not part of this one, so tests that read them skip without them. */
const CORPUS = fileURLToPath(new URL('../../../../shared/corpus', import.meta.url))

/** Totals over one file, read alone. A null is ambiguous or unrecorded. */
export interface Facts {
  readonly trajectories: number | null
  readonly modelCalls: number | null
  readonly toolCalls: number | null
  readonly compactions: number | null
  readonly promptTokens: number | null
  readonly cachedTokens: number | null
  readonly completionTokens: number | null
  readonly needles: readonly string[]
}

export interface ManifestEntry {
  readonly file: string
  readonly format: string
  readonly facts: Facts
  readonly resolved?: boolean
  readonly companions?: readonly string[]
}

export const corpusPath = (path = ''): string => join(CORPUS, path)

export const hasCorpus = existsSync(corpusPath('manifest.json'))

export const NO_CORPUS =
  'they read real logs from ../shared/corpus, which is not part of Pleat and is not here'

/** Skips a test, with the reason, if the real logs are absent. For a suite: `beforeEach(needsCorpus)`. */
export const needsCorpus = ({ skip }: TestContext): void => skip(!hasCorpus, NO_CORPUS)

/** The entries of one format, or all. Empty without the corpus. */
export function manifest(format?: string): ManifestEntry[] {
  if (!hasCorpus) return []
  const entries = JSON.parse(readFileSync(corpusPath('manifest.json'), 'utf8')) as ManifestEntry[]
  return entries.filter((entry) => format === undefined || entry.format === format)
}

/** A path among the real logs that came later. */
export const newLogPath = (path: string): string => corpusPath(join('../new-logs', path))

/** The entries of one format among those logs, or all. */
export function newLogs(format?: string): ManifestEntry[] {
  if (!existsSync(newLogPath('manifest.json'))) return []
  const entries = JSON.parse(readFileSync(newLogPath('manifest.json'), 'utf8')) as ManifestEntry[]
  return entries.filter((entry) => format === undefined || entry.format === format)
}

/** A corpus file alone, away from its companions. */
export const corpusFile = (path: string, name = basename(path)): SourceFile =>
  memoryFile(name, readFileSync(corpusPath(path)))
