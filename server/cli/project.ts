import { withStore } from '@/server/store/open'
import { inProject } from '@/server/store/projects'
import type { Store } from '@/server/store/store'

/** Opens the store for one task: in the project that `--project` names, or else in the one that holds `id`. */
export const withProject = <T>(
  { project }: { readonly project?: string | undefined },
  task: (store: Store) => Promise<T>,
  id?: string,
): Promise<T> =>
  withStore(async (store) => task(project === undefined ? store : await inProject(store, project)), id)
