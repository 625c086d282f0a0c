import type { SessionStore, SourceFile } from '../importer'
import { slice, type Chunks } from '../input/bytes'
import { membersOf } from '../input/file-set'
import { checkEntryCount } from '../input/limits'
import { spool } from '../input/spool'
import { withSnapshot } from './snapshot'

/** The stamp of each session when it was last taken out of a store, by its id. */
export type SessionStamps = Map<string, string>

/**
 * The sessions in an agent's database, each as a file `<database>/<id>.jsonl` of its own rows. Only those files are
 * imported and kept, since the other tables can hold logins. With `known`, sessions that have not changed are left out,
 * and `known` is brought up to date.
 */
export async function openStore(
  file: SourceFile,
  store: SessionStore,
  known?: SessionStamps,
): Promise<SourceFile[]> {
  const { members, changed } = await withSnapshot(file, async (query) => {
    const changed = store.list(query).filter(({ id, stamp }) => known?.get(id) !== stamp)
    checkEntryCount(changed.length)
    const places: { path: string; offset: number; size: number }[] = []
    async function* contents(): Chunks {
      let offset = 0
      for (const { id } of changed) {
        const records = await store.extract(query, id)
        const bytes = Buffer.from(records.map((value) => `${JSON.stringify(value)}\n`).join(''))
        file.expansion.check(offset + bytes.length)
        if (bytes.length > 0)
          places.push({ path: `${encodeURIComponent(id)}.jsonl`, offset, size: bytes.length })
        offset += bytes.length
        yield bytes
      }
    }
    const all = await spool(contents())
    return {
      changed,
      members: places.map(({ path, offset, size }) => ({ path, ...slice(all, offset, size) })),
    }
  })
  for (const { id, stamp } of changed) known?.set(id, stamp)
  return membersOf(file, members)
}

/** A session, with those that it started under `children`. `seen` ends a cycle of parents. */
export function withChildren<Session extends object>(
  id: string,
  read: (id: string) => Session,
  childrenOf: (id: string) => string[],
  seen = new Set<string>(),
): Session & { children?: Session[] } {
  seen.add(id)
  const children = childrenOf(id).flatMap((child) =>
    seen.has(child) ? [] : withChildren(child, read, childrenOf, seen),
  )
  return { ...read(id), ...(children.length > 0 && { children }) }
}

/** For a table whose rows name their parents: each top session's id as `root`, beside its own and each descendant's as `id`. */
export const families = (table: string, parent: string | undefined): string =>
  parent === undefined
    ? `(SELECT id AS root, id FROM ${table}) family GROUP BY root`
    : `(WITH RECURSIVE family(root, id) AS (
    SELECT id, id FROM ${table} WHERE ${parent} IS NULL OR ${parent} NOT IN (SELECT id FROM ${table})
    UNION SELECT root, child.id FROM family JOIN ${table} child ON child.${parent} = family.id
  ) SELECT * FROM family) family GROUP BY root`
