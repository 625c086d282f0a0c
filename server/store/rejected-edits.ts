import { z } from 'zod'
import { columnCodec } from './codec'
import type { Store } from './store'

const PROPOSED = columnCodec('Proposal.body', z.object({ edit: z.object({ id: z.string() }).optional() }))

/** The ids of the edits that a model proposed for a run, and a person rejected. */
export async function rejectedEdits({ db, projectId }: Store, runId: string): Promise<Set<string>> {
  const where = { projectId, runId, status: 'rejected' }
  const rows = await db.proposal.findMany({ where, select: { id: true, body: true } })
  return new Set(rows.flatMap(({ id, body }) => PROPOSED.read(body, id).edit?.id ?? []))
}
