import type { Log } from '@/server/engine/log'
import { openStored, readSources } from '@/server/formats/read'
import { IMPORTERS } from '@/server/formats/registry'
import { identityOf } from '@/server/runs/identity'
import { openingsOf } from '@/server/runs/marks'
import { RunFile } from '@/server/runs/run-file'
import { loadLog } from '@/server/store/log-contents'
import { readRunVersions } from '@/server/store/run-versions'
import type { Store } from '@/server/store/store'
import { sourcesNotReadBy } from './store/sources'

/** A log that can be followed is one run, so its file holds no other. */
const ONE_RUN_A_FILE = IMPORTERS.filter((importer) => importer.follow).map(({ format }) => format)

/** The same in every version of a run, and quick to find. */
const openingOf = (log: Log): string => openingsOf(log, 1).join()

/**
 * The files that are kept for other runs, and that hold one of these too. An import that was cancelled or crashed
 * has noted nothing of a file's later rows, so the files are read again.
 */
export async function sourcesWithUnreadCopies(store: Store, runIds: readonly string[]): Promise<string[]> {
  if (runIds.length === 0) return []
  const openings = new Set<string>()
  for (const id of runIds) openings.add(openingOf(await loadLog(store, id)))
  const wanted = new Set(runIds)
  const isWanted = async (log: Log): Promise<boolean> =>
    openings.has(openingOf(log)) &&
    wanted.has((await new RunFile().match(store, identityOf(log)))?.runId ?? '')

  const ids = []
  for await (const { id, source, runId } of sourcesNotReadBy(store, ONE_RUN_A_FILE)) {
    const columns = (await readRunVersions(store, runId))?.columns ?? {}
    for await (const outcome of readSources(openStored([source]), { columns })) {
      if (outcome.kind !== 'run' || !(await isWanted(outcome.run.trajectory))) continue
      ids.push(id)
      break
    }
  }
  return ids
}
