import { isUserError } from '@/server/common/control'
import { findAnchor } from '@/server/engine/edits'
import type { Run } from '@/server/formats/shared/run'
import { commitRun } from '@/server/store/commit'
import { forgetIdentity } from '@/server/store/identities'
import { loadLog } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { changeTags, deleteRuns, parseTags } from '@/server/store/table/changes'
import { loadRun } from './export'
import { mergeWork } from './merge-work'
import { settleCallsOf } from './paid-once'
import { prepareChange, untilCommitted } from './prepare'

const countWork = ({ branches = [], grades = [], comments = [] }: Run): number =>
  branches.length + grades.length + comments.length

/** False if a branch does not fit the run. */
async function copyWork(store: Store, work: Run, runId: string): Promise<boolean> {
  try {
    return await untilCommitted(async () => {
      const { edition } = await getLog(store, runId)
      const merged = await mergeWork(store, runId, work, false, { isStored: true })
      const { logs } = await prepareChange(store, { runId, ...merged })
      const { grades, comments } = merged
      return (await commitRun(store, { runId, edition, logs, grades, comments })) || undefined
    })
  } catch (error) {
    if (isUserError(error)) return false
    throw error
  }
}

/**
 * Deletes a run that has become a part of another, such as a sub-agent's, so that its calls count once. Its tags,
 * its branches and the work on its steps are copied over first. Gives a warning if some work is about it alone.
 */
async function absorbRun(store: Store, partId: string, runId: string): Promise<string[]> {
  const { name, tags, deletedAt, outcomeSource } = await getLog(store, partId)
  await forgetIdentity(store, partId)
  if (deletedAt) return []
  const part = await loadRun(store, partId)
  let copied = 0
  if (countWork(part) > 0) {
    const log = await loadLog(store, runId)
    const onSteps = <Work extends NonNullable<Run['grades' | 'comments']>[number]>(
      all: Work[] = [],
    ): Work[] =>
      all.filter(({ branch, target }) => !branch && target && findAnchor(log, target) !== undefined)
    const plain = { ...part, branches: [], grades: onSteps(part.grades), comments: onSteps(part.comments) }
    const whole = {
      ...part,
      grades: [...plain.grades, ...(part.grades ?? []).filter(({ branch }) => branch)],
      comments: [...plain.comments, ...(part.comments ?? []).filter(({ branch }) => branch)],
    }
    if (await copyWork(store, whole, runId)) copied = countWork(whole)
    else if (await copyWork(store, plain, runId)) copied = countWork(plain)
  }
  const add = parseTags({ id: partId, tags })
  if (add.length > 0) await changeTags(store, [runId], { add })
  await deleteRuns(store, [partId])
  return copied < countWork(part) || outcomeSource === 'person'
    ? [
        `The run "${name}" became a part of this one. What was said of it as a whole is with it, in Deleted runs.`,
      ]
    : []
}

/** Has a run take the place of its parts, and gives the warnings. */
export async function absorbRuns(store: Store, partIds: readonly string[], runId: string): Promise<string[]> {
  const warnings = []
  for (const partId of partIds)
    if (partId !== runId) warnings.push(...(await absorbRun(store, partId, runId)))
  await settleCallsOf(store, [runId])
  return warnings
}
