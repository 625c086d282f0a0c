import { setImmediate as breathe } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { UserError } from '@/server/common/control'
import { settleCallsOf } from '@/server/runs/paid-once'
import { untilCommitted } from '@/server/runs/prepare'
import { isInFile } from '@/server/runs/purged/search-file'
import { batches } from '@/server/store/bulk'
import { insertJob, type JobProgress } from '@/server/store/jobs'
import { MOVED_TABLES, moveRun, textsOfRun } from '@/server/store/move'
import { readPrices } from '@/server/store/prices'
import { inProject, storeHolding } from '@/server/store/projects'
import { countPurges } from '@/server/store/purged/history'
import { purgedSecrets, type PurgedSecrets } from '@/server/store/purged/remembered'
import { rowsOf, type Scan } from '@/server/store/scan'
import { openSource, sourceRowsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { decodeText } from '@/server/store/text-codec'
import { SCRUBBED } from './store/columns'
import { LOG_TABLES, textIn } from './store/holders'

/** The columns of text that move with a run. */
const MOVING: readonly Scan[] = [
  ...LOG_TABLES,
  ...SCRUBBED.filter(({ table }) => table === 'Log' || MOVED_TABLES.includes(table)),
  { table: 'Verdict', key: ['logId', 'judge'], columns: ['reason'] },
]

/** The secrets of a project after so many purges. One file can be the source of thousands of runs, so it is read once. */
interface Search {
  readonly purges: number
  readonly purged: PurgedSecrets | undefined
  readonly isInSource: Map<string, boolean>
}

async function isInRun(store: Store, runId: string, { purged, isInSource }: Search): Promise<boolean> {
  if (!purged) return false
  const { db, projectId } = store
  for (const scan of MOVING) {
    const within = `"${scan.table === 'Log' ? 'id' : 'logId'}" IN (SELECT "id" FROM "Log" WHERE "runId" = $1)`
    for await (const row of rowsOf(db, runId, { ...scan, within }))
      if (scan.columns.some((column) => purged.isIn(textIn(row[column])))) return true
  }
  for (const batch of batches(await textsOfRun(store, runId))) {
    const texts = await db.text.findMany({ where: { projectId, hash: { in: batch } } })
    if (texts.some(({ bytes }) => purged.isIn(decodeText(bytes).toString()))) return true
  }
  for (const source of await sourceRowsOf(store, runId)) {
    const isIn = isInSource.get(source.id) ?? (await isInFile(await openSource(store, source), purged))
    isInSource.set(source.id, isIn)
    if (isIn) return true
  }
  return false
}

/** A run that holds a secret which was purged from the target stays where it is, and as it is. */
function moverTo(store: Store, target: Store): (runId: string) => Promise<'moved' | 'twins' | 'refused'> {
  let search: Search | undefined
  return (runId) =>
    untilCommitted(async () => {
      const purges = await countPurges(store.db)
      if (search?.purges !== purges)
        search = { purges, purged: await purgedSecrets(target), isInSource: new Map() }
      if (await isInRun(store, runId, search)) return 'refused'
      const isMoved = await moveRun(store, runId, target, purges)
      return isMoved === undefined ? undefined : isMoved ? 'moved' : 'twins'
    })
}

/** Moves runs to another project, one at a time. `twins` counts those that stay because that project has them already. */
export async function moveRuns(
  store: Store,
  { ids, to }: { readonly ids: readonly string[]; readonly to: string },
  { signal, progress }: { readonly signal: AbortSignal; progress(progress: JobProgress): void },
): Promise<{ moved: number; twins: number }> {
  const target = await inProject(store, to)
  const move = moverTo(store, target)
  const result = { moved: 0, twins: 0 }
  const refused: string[] = []
  for (const [done, id] of ids.entries()) {
    if (signal.aborted) break
    progress({ done, total: ids.length })
    const isThere = (await storeHolding(store, id)).projectId === target.projectId
    const fate = isThere ? 'moved' : await move(id)
    if (fate === 'refused') refused.push(id)
    else result[fate]++
    await breathe()
  }
  for (const project of [store, target]) await settleCallsOf(project, ids)
  // Costs follow a project's own prices.
  if (!isDeepStrictEqual(await readPrices(store), await readPrices(target)))
    await insertJob(target, 'reprice', null)
  if (refused.length > 0) {
    throw new UserError(
      `Moved ${result.moved} of ${ids.length}. A secret that was purged from that project is in ${refused.length} of them or in their source files, such as run ${refused[0]}. Purge it here too, and move them again.`,
    )
  }
  return result
}
