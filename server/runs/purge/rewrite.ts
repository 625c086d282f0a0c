import { anchorOf } from '@/server/engine/anchor'
import { measure } from '@/server/engine/measure'
import type { Secret } from '@/server/engine/secret'
import type { Skeleton } from '@/server/engine/skeleton'
import { commitRun } from '@/server/store/commit'
import { loadTrajectory, readPart } from '@/server/store/log-contents'
import { getLog, readBranches } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { countTokens, prepareLog, untilCommitted } from '../prepare'

/**
 * Stores a run and its branches again without a secret, and adds the events' new hashes to `rehashed`. A branch is
 * not built anew from its edits, since they may no longer fit its parent. The run keeps its identity, so the file
 * that it came from stays a duplicate.
 */
export async function rewriteRun(
  store: Store,
  runId: string,
  secret: Secret,
  rehashed: Map<string, string>,
): Promise<void> {
  await untilCommitted(async () => {
    const { edition } = await getLog(store, runId)
    const logs = []
    let recorded: Skeleton | undefined
    for (const stored of [undefined, ...(await readBranches(store, runId))]) {
      const id = stored?.id ?? runId
      const before = await loadTrajectory(store, id)
      const trajectory = secret.scrub(before)
      for (const [position, event] of before.events.entries()) {
        const [from, to] = [anchorOf(event).hash, anchorOf(trajectory.events[position] ?? event).hash]
        if (from !== to) rehashed.set(from, to)
      }
      const skeleton = measure(trajectory, countTokens, recorded)
      recorded ??= skeleton
      const warnings = secret.scrub((await readPart(store, id, 'head')).warnings)
      const branch = secret.scrub(stored, rehashed)
      logs.push(await prepareLog(store, { id, branch, trajectory, skeleton, warnings }))
    }
    return (await commitRun(store, { runId, edition, logs })) || undefined
  })
}
