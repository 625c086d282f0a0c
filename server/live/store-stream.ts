import { unwrap } from '@/server/common/control'
import type { Log } from '@/server/engine/log'
import { checkRun } from '@/server/formats/check'
import { GrowingRun } from '@/server/runs/follow/growing-run'
import { heldFor } from '@/server/runs/follow/held'
import type { Identity } from '@/server/runs/identity'
import { RunFile, type FileMatch } from '@/server/runs/run-file'
import { storeRun, type Stored } from '@/server/runs/store-run'
import { sourceRowsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { markBuilt, type Stream } from './store/records'

/**
 * A stream knows its run. Likeness would not do: a span that comes late can change the start of a log. But once a
 * file has added to the run, the stream's records are not all that it holds, and they must not replace it.
 */
class StreamFile extends RunFile {
  constructor(private readonly runId: string | null) {
    super()
  }

  override async match(store: Store, identity: Identity): Promise<FileMatch | undefined> {
    const { runId } = this
    const isOwn = runId !== null && (await sourceRowsOf(store, runId)).length === 0
    return isOwn ? { runId, relation: 'longer' } : super.match(store, identity)
  }
}

const growingIn = heldFor<GrowingRun>()

/** What an event takes in memory beside its text, in the terms of a log's bytes. */
const EVENT_BYTES = 500

/** Stores only what has changed, if the stream has its run to itself. */
async function grow(store: Store, runId: string, log: Log): Promise<Stored | undefined> {
  const held = growingIn(store)
  const known = held.get(runId)
  held.delete(runId)
  // A file that adds to the run changes its edition, which a run that is held notices.
  const run = known ?? (await GrowingRun.of(store, runId))
  if (!run || (!known && (await sourceRowsOf(store, runId)).length > 0)) return undefined
  const stored = await run.extend(store, { log, warnings: [], source: { files: [] } })
  if (stored) held.set(runId, run, { size: 1 + run.characters + EVENT_BYTES * log.events.length })
  return stored
}

async function storeWhole(store: Store, stream: Stream, log: Log): Promise<Stored> {
  const warnings: string[] = []
  const run = unwrap(checkRun({ trajectory: log }, (message) => warnings.push(message)))
  return storeRun(store, run, { file: new StreamFile(stream.logId), warnings, restore: false })
}

/** Stores what a stream's records now make, in place of what they made before. */
export async function storeStream(store: Store, stream: Stream, log: Log): Promise<Stored> {
  const grown = stream.logId === null ? undefined : await grow(store, stream.logId, log)
  const stored = grown ?? (await storeWhole(store, stream, log))
  // A file may have brought more of this run than the stream has yet, and is then not written over.
  await markBuilt(store, stream, !grown && stored.status === 'duplicate' ? stream.logId : stored.runId)
  return stored
}
