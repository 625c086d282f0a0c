import { must, UserError } from '@/server/common/control'
import { planVerification } from '@/server/evaluation/plan'
import type { VerificationJob } from '@/server/evaluation/order'
import { teachJob } from '@/server/jobs/kinds/teach'
import { selectedLogs } from '@/server/runs/selection'
import type { Store } from '@/server/store/store'
import { teachingOrderSchema, type TeachingOrder } from '@/server/teaching/model/order'
import type { Taught, TeachingReport } from '@/server/teaching/model/teach'
import { getProposal } from '@/server/teaching/store/proposals'
import { resumed } from './attend'
import type { PlaceOptions } from './options'
import { oneLine, print, printJson } from './output'
import { withProject } from './project'
import { announce, type RolloutOptions } from './rollout-options'
import { printVerification, runVerification, verificationOrderOf } from './verify'

export interface TeachOptions
  extends
    RolloutOptions,
    PlaceOptions,
    Partial<Pick<TeachingOrder, 'method' | 'endpoint' | 'model' | 'budget' | 'seed'>> {
  readonly failed?: boolean
  readonly verify?: number
  readonly tasks?: string
  readonly student?: string
  readonly studentModel?: string
  readonly json?: boolean
}

async function idsOf(
  store: Store,
  named: string[],
  { failed = false, tag }: TeachOptions,
): Promise<string[]> {
  if (named.length > 0 === failed || (tag && !failed))
    throw new UserError('Name some runs, or else give --failed, with or without --tag.')
  if (!failed) return named
  const logs = await selectedLogs(store, { filter: { outcome: ['failure'], tag } })
  if (logs.length === 0) throw new UserError(`No run${tag ? ' with that tag' : ''} has failed.`)
  return logs.map(({ id }) => id)
}

async function verificationOf(options: TeachOptions): Promise<VerificationJob | undefined> {
  const { verify: samples, tasks, student, studentModel, method } = options
  if (samples === undefined && (tasks ?? student ?? studentModel) === undefined) return undefined
  if (samples === undefined || tasks === undefined)
    throw new UserError('To verify, give both --verify and --tasks.')
  if (method === 'grade') throw new UserError('Tests can verify an edit, and not a grade.')
  const model = studentModel ?? (student === undefined ? options.model : undefined)
  return verificationOrderOf({ ...options, tasks, samples, endpoint: student ?? options.endpoint, model })
}

async function inFull(store: Store, report: TeachingReport): Promise<Taught> {
  const proposals: Taught['proposals'] = []
  for (const { id, run } of report.proposals)
    proposals.push({ id, run, ...(await getProposal(store, id)).proposal })
  return { ...report, proposals }
}

async function printTaught({ proposals, rejected }: Taught): Promise<void> {
  for (const proposal of proposals) {
    const what = proposal.kind === 'edit' ? proposal.edit.kind : proposal.rubric
    await print(`proposed  ${proposal.run}  ${what}: ${oneLine(proposal.reason).slice(0, 100)}`)
  }
  for (const { run, reason } of rejected) await print(`rejected  ${run}  ${oneLine(reason)}`)
}

export async function teachRuns(named: string[], options: TeachOptions): Promise<void> {
  const trial = await verificationOf(options)
  await withProject(
    options,
    async (store) => {
      const order = teachingOrderSchema.parse({ ...options, ids: await idsOf(store, named, options) })
      if (trial) announce(await planVerification(store, trial), options)
      const verification = trial && (await runVerification(store, { ...trial, teaching: order }))
      const report = verification ? verification.taught : await resumed(store, 'teach', teachJob, order)
      const taught = await inFull(store, must(report, 'The result'))
      if (taught.failed > 0) process.exitCode = 1
      if (!options.json) await printTaught(taught)
      if (options.json) return printJson({ ...taught, verification })
      if (verification) await printVerification(verification)
      if (taught.proposals.length > 0) await print('Review them on the Proposals page of `pleat serve`.')
    },
    named[0],
  )
}
