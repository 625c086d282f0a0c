import { vi } from 'vitest'
import { embeddingModel } from '@/scripts/testing/tools'
import { bundledCli } from '@/server/cli/testing/pleat'
import { openStored } from '@/server/formats/input/file-set'
import type { Store } from '@/server/store/store'
import { importBank } from '../import'

export const EMBEDDER_DIR = await embeddingModel()

/** The real local model, from the tests' cache. Its thread runs from the bundle. */
export function useEmbedder(): void {
  bundledCli()
  vi.stubEnv('PLEAT_EMBEDDER_DIR', EMBEDDER_DIR)
}

export function importTexts(store: Store, files: Record<string, string>, bank?: string) {
  const stored = Object.entries(files).map(([path, text]) => ({
    path,
    size: Buffer.byteLength(text),
    async *read(start?: number, end?: number) {
      yield Buffer.from(text).subarray(start, end)
    },
  }))
  return importBank(store, bank, openStored(stored))
}
