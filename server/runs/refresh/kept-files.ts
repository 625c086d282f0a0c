import type { Log } from '@/server/engine/log'
import { openStored, readSources } from '@/server/formats/read'
import { isDatabase } from '@/server/formats/store/changes'
import { identitiesOf } from '@/server/store/identities'
import { hasStream, type RunVersions } from '@/server/store/run-versions'
import { openSource, pathOf, sourceRowsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { nameDigestOf, type SizedFile } from '../file-prints'
import { runSourceOf, type RunSource } from '../identity'
import { QuoteFilter } from '../purged/quotes'
import { RunWarnings } from '../run-warnings'
import type { ImportSettings } from './versions'

/** What a stored run was read from. */
export interface KeptFiles {
  readonly sources: Awaited<ReturnType<typeof sourceRowsOf>>
  readonly origin: RunSource
}

/** Nothing unless every file that the run's events came from is still kept. */
export async function keptFilesOf(store: Store, runId: string): Promise<KeptFiles | undefined> {
  const [identity] = await identitiesOf(store, [runId])
  const all = await sourceRowsOf(store, runId)
  if (!identity || all.length === 0 || (await hasStream(store, runId))) return undefined
  const origin = runSourceOf(identity)
  // The first release did not note which of a run's files it was last read from.
  if (!origin.files) return { sources: [...new Map(all.map((row) => [row.path, row])).values()], origin }
  const sources = origin.files.flatMap(([name, , digest]) => {
    const same = all.filter(({ sha256 }) => sha256?.startsWith(digest))
    return same.find((row) => nameDigestOf(pathOf(row)) === name) ?? same[0] ?? []
  })
  return sources.length > 0 && sources.length === origin.files.length ? { sources, origin } : undefined
}

/** A run as today's importer reads it. */
export interface NewReading extends ImportSettings {
  readonly log: Log
  readonly warnings: readonly string[]
  /** The file, then its companions. */
  readonly files: readonly SizedFile[]
  readonly row: number
}

export async function* readAgain(
  store: Store,
  { sources }: KeptFiles,
  named: RunVersions['columns'],
): AsyncGenerator<NewReading> {
  const stored = []
  for (const source of sources) stored.push(await openSource(store, source))
  const [quotes, warnings, columns] = [new QuoteFilter(store), new RunWarnings(), named ?? {}]
  let file = { importer: '', files: [] as SizedFile[], row: 0 }
  const opened = openStored(stored)
  // Earlier releases kept Scroll's database whole. Its sessions are not kept apart, so it stays their file.
  const isWhole = (await Promise.all(opened.map(isDatabase))).includes(true)
  for await (const read of readSources(opened, { columns })) {
    const outcome = await quotes.pass(read)
    warnings.note(outcome)
    if (outcome.kind === 'file')
      file = isWhole
        ? { importer: outcome.format, files: opened, row: file.row }
        : { importer: outcome.format, files: [outcome.file, ...outcome.companions], row: 0 }
    if (outcome.kind !== 'run') continue
    yield { ...file, columns, log: outcome.run.trajectory, warnings: warnings.take() }
    file.row++
  }
}
