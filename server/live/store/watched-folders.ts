import type { Store } from '@/server/store/store'

/** The id of the project that each chosen folder's sessions go to, by the folder's path. */
export async function chosenFolders({ db }: Store): Promise<Map<string, string>> {
  return new Map((await db.watchedFolder.findMany()).map(({ path, projectId }) => [path, projectId]))
}

/** A folder that was chosen before stays with its project. */
export async function chooseFolder({ db, projectId }: Store, path: string): Promise<void> {
  await db.watchedFolder.upsert({ where: { path }, create: { path, projectId }, update: {} })
}

export async function forgetFolders({ db }: Store, paths: readonly string[]): Promise<void> {
  await db.watchedFolder.deleteMany({ where: { path: { in: [...paths] } } })
}
