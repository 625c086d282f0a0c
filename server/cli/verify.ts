import { checked } from '@/server/common/checked'
import { must, UserError } from '@/server/common/control'
import { verificationJobSchema, type VerificationJob } from '@/server/evaluation/order'
import { planSandboxes, planVerification, tasksOf } from '@/server/evaluation/plan'
import { retestRun, type RetestedRun } from '@/server/evaluation/retest'
import { EVIDENCE_WORDS, passesText } from '@/server/evaluation/shared/evidence'
import type { VerificationResult } from '@/server/evaluation/verify'
import { backendFor } from '@/server/inference/backend-for'
import { verifyJob } from '@/server/jobs/kinds/evaluation'
import { folderChoice } from '@/server/replay/sandboxed/task-source'
import { spentText } from '@/server/replay/shared/figures'
import { selectedLogs } from '@/server/runs/selection'
import type { Store } from '@/server/store/store'
import { resumed } from './attend'
import type { PlaceOptions } from './options'
import { oneLine, print, printError, printJson } from './output'
import { withProject } from './project'
import { isOnThisMachine } from './replay'
import { announce, rolloutFieldsOf, type RolloutOptions } from './rollout-options'

export interface VerifyOptions
  extends
    RolloutOptions,
    Partial<Pick<VerificationJob, 'endpoint' | 'model' | 'budget' | 'seed' | 'samples'>> {
  readonly tasks: string
}

export interface VerifyCommandOptions extends VerifyOptions, PlaceOptions {
  readonly json?: boolean
}

export async function verificationOrderOf(options: VerifyOptions): Promise<VerificationJob> {
  const { endpoint, model, budget, seed, samples } = options
  return checked(verificationJobSchema, {
    ...rolloutFieldsOf(options),
    ...{ endpoint, model, budget, seed, samples },
    ...(await folderChoice(options.tasks)),
  })
}

export async function runVerification(store: Store, order: VerificationJob): Promise<VerificationResult> {
  let here = order.taskFolder !== undefined
  for (const { endpoint: url, model } of [order, ...(order.teaching ? [order.teaching] : [])])
    here ||= isOnThisMachine((await backendFor(store, { url, model })).endpoint)
  const result = must(await resumed(store, 'verify', verifyJob, order, here), 'The result')
  for (const { id, error } of result.failed) printError(oneLine(`${id}: ${error}`))
  if (result.failed.length > 0) process.exitCode = 1
  return result
}

export async function printVerification({ verified, spent, costLimit }: VerificationResult): Promise<void> {
  for (const evidence of verified)
    await print(
      `verified  ${evidence.branchId}  ${EVIDENCE_WORDS[evidence.verdict]}: ${passesText(evidence)}`,
    )
  await print(spentText(spent, costLimit))
}

/** Ctrl+C stops the sandbox. What was stored until then stays. */
async function retestRuns(
  store: Store,
  ids: readonly string[],
  order: VerificationJob,
  isQuiet: boolean,
): Promise<RetestedRun[]> {
  const abort = new AbortController()
  const cancel = (): void => abort.abort(new UserError('Cancelled.'))
  process.once('SIGINT', cancel)
  const source = await tasksOf(order, abort.signal)
  const runs = []
  for (const id of ids) {
    const run = await retestRun(store, id, source, abort.signal)
    runs.push(run)
    if (!run.isStored) process.exitCode = 1
    if (!isQuiet) await print(oneLine(`tested  ${id}  ${run.outcome ?? 'no outcome'}  ${run.note}`))
  }
  process.off('SIGINT', cancel)
  return runs
}

export async function verify(named: string[], options: VerifyCommandOptions): Promise<void> {
  const { tag, json = false } = options
  if (named.length > 0 === Boolean(tag))
    throw new UserError('Name some runs or branches, or else give --tag.')
  const order = await verificationOrderOf(options)
  await withProject(
    options,
    async (store) => {
      const logs = await selectedLogs(store, tag ? { filter: { tag } } : { ids: named })
      if (logs.length === 0) throw new UserError('No run has that tag.')
      const ids = logs.flatMap(({ id, runId }) => (id === runId ? [] : id))
      if (ids.length > 0) announce(await planVerification(store, { ...order, ids }), options)
      const runIds = logs.flatMap(({ id, runId }) => (id === runId ? id : []))
      if (runIds.length > 0) announce(await planSandboxes(order, runIds.length), options)
      const runs = await retestRuns(store, runIds, order, json)
      const edits = ids.length > 0 ? await runVerification(store, { ...order, ids }) : undefined
      if (json) await printJson({ runs, ...edits })
      else if (edits) await printVerification(edits)
    },
    named[0],
  )
}
