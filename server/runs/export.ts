import type { Branch } from '@/server/engine/edits'
import type { Exporter } from '@/server/formats/exporters/exporter'
import type { Run } from '@/server/formats/shared/run'
import { editsUpTo } from '@/server/replay/shared/verification'
import { readComments } from '@/server/store/comments'
import { readGrades, visibleGrades } from '@/server/store/grades'
import { loadLog } from '@/server/store/log-contents'
import { getLog, readBranches } from '@/server/store/logs'
import { rejectedEdits } from '@/server/store/rejected-edits'
import { rubricsOf } from '@/server/store/rubrics'
import type { Store } from '@/server/store/store'

/** A branch and those that it grew from, parents first. */
function lineOf(branches: readonly Branch[], id: string | undefined): Branch[] {
  const branch = branches.find((known) => known.id === id)
  return branch ? [...lineOf(branches, branch.parent), branch] : []
}

/** A file holds no proposals, so the evidence for a rejected one would have it trained on wherever the file is imported. */
const withoutRejectedEvidence = (branches: readonly Branch[], rejected: ReadonlySet<string>): Branch[] =>
  branches.map((branch) =>
    editsUpTo(branches, branch.parent).some(({ id }) => rejected.has(id))
      ? {
          ...branch,
          edits: branch.edits.map((edit) =>
            edit.kind === 'replay' ? { ...edit, verification: undefined } : edit,
          ),
        }
      : branch,
  )

interface Sight {
  /** Leaves out the grades that a queue withholds from the caller. */
  readonly blind?: boolean
}

/** A run with all the work on it; or, for a branch, with that branch as its head and only what leads to it. */
export async function loadRun(store: Store, id: string, { blind }: Sight = {}): Promise<Run> {
  const { runId } = await getLog(store, id)
  const all = withoutRejectedEvidence(await readBranches(store, runId), await rejectedEdits(store, runId))
  const branches = id === runId ? all : lineOf(all, id)
  const logIds = [runId, ...branches.map((branch) => branch.id)]
  const stored = await readGrades(store, logIds, { rejected: true })
  const grades = (blind ? await visibleGrades(store, runId, stored) : stored).filter(
    ({ versus }) => versus === undefined || logIds.includes(versus),
  )
  const comments = await readComments(store, logIds)
  return {
    trajectory: await loadLog(store, runId),
    ...(branches.length > 0 && { branches }),
    ...(grades.length > 0 && { grades, rubrics: await rubricsOf(store, grades) }),
    ...(comments.length > 0 && { comments }),
    ...(id !== runId && { head: id }),
  }
}

/** One line of JSON, with its line break. */
export const exportRun = async (
  store: Store,
  id: string,
  exporter: Exporter,
  sight?: Sight,
): Promise<string> => `${exporter.write(await loadRun(store, id, sight), await loadLog(store, id))}\n`
