import { numbering } from '@/server/engine/log'
import { loadLog } from '../log-contents'
import { touchProject } from '../projects'
import { searchableText } from '../shared/search/words'
import type { Store } from '../store'
import { searchIndex } from './search'

/** Makes the runs of every project findable, deleted ones too. */
export async function rebuildIndex(store: Store): Promise<void> {
  const runs = await store.db.log.findMany({
    where: { parentId: null },
    select: { id: true, projectId: true },
  })
  for (const { id, projectId } of runs) {
    const holder = { ...store, projectId }
    const texts = numbering(await loadLog(holder, id)).map(searchableText)
    await searchIndex.link(holder, store.db, id, await searchIndex.prepare(holder, texts))
    await touchProject(holder, store.db)
  }
}
