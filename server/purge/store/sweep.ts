import { setImmediate as breathe } from 'node:timers/promises'
import { batches } from '@/server/store/bulk'
import type { PastPurge } from '@/server/store/purged/history'
import { rowsOf, TEXTS } from '@/server/store/scan'
import { eraseUnusedWords } from '@/server/store/search/unused'
import { newId, ownerOf, type Store, type Transaction } from '@/server/store/store'
import { hashesIn } from '@/server/store/texts'
import { textIn } from './holders'

const LONGEST_SWEEP_MS = 60 * 60 * 1000

/** A project's texts that no log has been seen to refer to. */
class UnusedTexts {
  readonly hashes = new Set<string>()
  /** The revision of each log that has been read. */
  readonly #read = new Map<string, number>()

  constructor(readonly projectId: string) {}

  async list(db: Transaction): Promise<void> {
    const scan = { ...TEXTS, columns: [] }
    for await (const { hash } of rowsOf<{ hash: string }>(db, this.projectId, scan)) this.hashes.add(hash)
  }

  /** Reads the logs that are new or changed since the last call. */
  async strikeUsed(db: Transaction): Promise<void> {
    const select = { id: true, revision: true }
    for (const { id, revision } of await db.log.findMany({ where: { projectId: this.projectId }, select })) {
      if (this.hashes.size === 0) return
      if (this.#read.get(id) === revision) continue
      for (const { bytes } of await db.logPage.findMany({ where: { logId: id }, select: { bytes: true } }))
        for (const hash of hashesIn(textIn(bytes))) this.hashes.delete(hash)
      this.#read.set(id, revision)
      await breathe()
    }
  }
}

/**
 * Deletes the texts and indexed words that no log refers to, and records the purge. It covers every project,
 * since a run that moves leaves its texts behind.
 */
export async function sweepUnused(store: Store, purge: Pick<PastPurge, 'kind' | 'runs'>): Promise<void> {
  const { db, projectId } = store
  const projects: UnusedTexts[] = []
  for (const { id } of await db.project.findMany({ select: { id: true } })) {
    const unused = new UnusedTexts(id)
    await unused.list(db)
    await unused.strikeUsed(db)
    projects.push(unused)
  }
  const sweep = async (tx: Transaction): Promise<void> => {
    for (const unused of projects) {
      await unused.strikeUsed(tx)
      for (const batch of batches([...unused.hashes]))
        await tx.text.deleteMany({ where: { projectId: unused.projectId, hash: { in: batch } } })
    }
    await eraseUnusedWords(store, tx)
    // Sent prompts are kept as token ids or digests, which cannot be searched for a text, so all of the project's are
    // deleted.
    await tx.sentPrompt.deleteMany({ where: { endpoint: { projectId } } })
    await tx.purge.create({ data: { id: newId(), ...ownerOf(store), ...purge } })
  }
  await db.$transaction(sweep, { timeout: LONGEST_SWEEP_MS })
}
