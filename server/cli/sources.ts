import { existsSync } from 'node:fs'
import { UserError } from '@/server/common/control'
import { measuredRun, type LoadedRun } from '@/server/compare/run'
import { shownLog } from '@/server/engine/edits'
import type { Store } from '@/server/store/store'
import type { PlaceOptions, ReadingOptions } from './options'
import { readRuns } from './read'

/** The runs that a command line names: in files, or in the store. */
export type NamedRuns =
  { readonly paths: readonly string[] } | { readonly store: Store; readonly ids: string[] | undefined }

/** Without ids or tags, nothing: that stands for all the project's runs. */
async function storedIds(
  store: Store,
  names: readonly string[],
  tag?: string[],
): Promise<string[] | undefined> {
  if (!tag) return names.length > 0 ? [...names] : undefined
  const { matchingRunIds } = await import('@/server/store/table/filter')
  const ids = await matchingRunIds(store, { tag })
  if (ids.length === 0)
    throw new UserError(`No run has the tag ${tag.map((each) => `"${each}"`).join(' or ')}.`)
  return ids.sort()
}

/** Arguments are paths if they exist, and else ids. The store is opened only if it is needed. */
export async function withSources<T>(
  names: readonly string[],
  { project, tag }: PlaceOptions,
  use: (sources: NamedRuns) => Promise<T>,
): Promise<T> {
  if (tag && names.length > 0) throw new UserError('Either name the runs, or pick stored ones with --tag.')
  const missing = names.filter((name) => !existsSync(name))
  if (missing.length === 0 && names.length > 0) {
    if (project !== undefined)
      throw new UserError(`--project picks stored runs, and ${names[0]} is a file or a folder.`)
    return use({ paths: names })
  }
  const path = missing.find((name) => /[/\\.]/.test(name))
  if (path) throw new UserError(`There is no file or folder ${path}.`)
  if (missing.length < names.length)
    throw new UserError(`Give either files or ids of stored runs: ${missing[0]} is no file.`)
  const { withProject } = await import('./project')
  return withProject(
    { project },
    async (store) => use({ store, ids: await storedIds(store, names, tag) }),
    names[0],
  )
}

export async function* loadRuns(sources: NamedRuns, options: ReadingOptions): AsyncGenerator<LoadedRun> {
  if ('store' in sources) {
    const { storedRuns } = await import('@/server/compare/stored')
    return yield* storedRuns(sources.store, sources)
  }
  for (const path of sources.paths) {
    for await (const { run } of readRuns(path, options)) yield measuredRun(shownLog(run))
  }
}
