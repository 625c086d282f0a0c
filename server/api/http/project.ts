import { NotFound } from '@/server/store/failure'
import { findProject, inProject, storeHolding } from '@/server/store/projects'
import { refusalStatus } from '@/server/store/rights'
import type { Store } from '@/server/store/store'

const RUN_PATH = /\/runs\/([^/?#]+)/
const COOKIE = /(?:^|;\s*)pleat-project=([^;]+)/

/**
 * The store of the project that a request is in: that of its `?project=`, or of the id in its path, or of the
 * run whose page made it, or else the one that the browser chose last.
 */
export async function storeFor(store: Store, { url, headers }: Request, id?: string): Promise<Store> {
  const { pathname, searchParams } = new URL(url)
  const inPath = id ?? RUN_PATH.exec(pathname)?.[1]
  const holder = inPath === undefined ? undefined : await storeHolding(store, inPath)
  const named = searchParams.get('project')
  if (named) {
    const chosen = await inProject(store, named)
    // A role in the named project must not count for what another one holds.
    if (store.rights && holder && holder !== store && holder.projectId !== chosen.projectId)
      throw new NotFound(`The project "${named}" does not hold ${inPath}.`)
    return chosen
  }
  if (holder) return holder
  const onPage = RUN_PATH.exec(headers.get('Referer') ?? '')?.[1]
  if (onPage) {
    // The page of a run that may not be seen still has a top bar.
    return storeHolding(store, onPage).catch((error: unknown) =>
      refusalStatus(error) ? store : Promise.reject(error),
    )
  }
  // A cookie is shared by all ports, so it may name a project of another database.
  const chosen = COOKIE.exec(headers.get('Cookie') ?? '')?.[1]
  const project = chosen && (await findProject(store, chosen))
  return project ? { ...store, projectId: project.id } : store
}
