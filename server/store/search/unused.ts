import { dialectOf } from '../dialect'
import { batches } from '../bulk'
import type { Store, Transaction } from '../store'

const ROWS_PER_READ = 2000

async function unusedIds(tx: Transaction): Promise<number[]> {
  const last = await tx.searchText.findFirst({ orderBy: { id: 'desc' } })
  const used = new Uint8Array((last?.id ?? 0) + 1)
  for (let after: string | undefined = ''; after !== undefined;) {
    const entries: { logId: string; textIds: string }[] = await tx.searchEntry.findMany({
      where: { logId: { gt: after } },
      orderBy: { logId: 'asc' },
      take: ROWS_PER_READ,
    })
    for (const { textIds } of entries) for (const id of textIds.split(',')) used[Number(id)] = 1
    after = entries.at(-1)?.logId
  }
  const unused = []
  for (let after: number | undefined = 0; after !== undefined;) {
    const texts: { id: number }[] = await tx.searchText.findMany({
      where: { id: { gt: after } },
      orderBy: { id: 'asc' },
      select: { id: true },
      take: ROWS_PER_READ,
    })
    unused.push(...texts.map(({ id }) => id).filter((id) => used[id] === 0))
    after = texts.at(-1)?.id
  }
  return unused
}

/** FTS5 keeps no text here, and deletes only words that it is given again. So they are read out of the index. */
async function eraseFromFts5(tx: Transaction, ids: readonly number[]): Promise<void> {
  await tx.$executeRaw`CREATE VIRTUAL TABLE temp."Word" USING fts5vocab(main, "SearchWords", instance)`
  await tx.$executeRaw`CREATE TABLE temp."Unused" AS SELECT "doc", group_concat("term", ' ') AS "text" FROM temp."Word"
    WHERE +"doc" IN (SELECT "value" FROM json_each(${JSON.stringify(ids)})) GROUP BY "doc"`
  await tx.$executeRaw`INSERT INTO "SearchWords" ("SearchWords", "rowid", "text")
    SELECT 'delete', "doc", "text" FROM temp."Unused" ORDER BY "doc"`
  // A deleted word stays in its segment until that is merged.
  await tx.$executeRaw`INSERT INTO "SearchWords" ("SearchWords") VALUES ('optimize')`
  await tx.$executeRaw`DROP TABLE temp."Word"`
  await tx.$executeRaw`DROP TABLE temp."Unused"`
}

/** Takes every text that no run holds out of the search index. It reads the whole index. */
export async function eraseUnusedWords(store: Store, tx: Transaction): Promise<void> {
  const ids = await unusedIds(tx)
  if (ids.length === 0) return
  if (dialectOf(store) === 'sqlite') await eraseFromFts5(tx, ids)
  // On PostgreSQL their words go with them.
  for (const batch of batches(ids)) await tx.searchText.deleteMany({ where: { id: { in: batch } } })
}
