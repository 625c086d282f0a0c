import { viewTasks, viewTrial, type TaskView } from '@/server/bank/bank-views'
import { extractOrderSchema, judgeOrderSchema, trialJobSchema, type TrialMethod } from '@/server/bank/order'
import { idsInOrder } from '@/server/bank/selection'
import type { KnownOutcome } from '@/server/bank/shared/lesson'
import { accuracyText, trialTitle } from '@/server/bank/shared/wording'
import { getBank, openBank } from '@/server/bank/store/banks'
import { listTrials, readTrialTasks } from '@/server/bank/store/trials'
import { overrule } from '@/server/bank/verdicts'
import type { Failed } from '@/server/bank/work'
import { checked } from '@/server/common/checked'
import { UserError } from '@/server/common/control'
import { counted } from '@/server/common/figures'
import { comparisonNotes, comparisonTables } from '@/server/compare/comparison-tables'
import { compareStored } from '@/server/compare/many-runs'
import { planSandboxes } from '@/server/evaluation/plan'
import { extractJob, judgeJob, trialJob } from '@/server/jobs/kinds/bank'
import { folderChoice } from '@/server/replay/sandboxed/task-source'
import { spentText } from '@/server/replay/shared/figures'
import { mcpServerNamed } from '@/server/replay/tools/mcp-config'
import type { Store } from '@/server/store/store'
import { resumed } from '../attend'
import { oneLine, print, printError, printJson } from '../output'
import { withProject } from '../project'
import { strategyOf, type ReplayOptions } from '../replay'
import { announce, rolloutFieldsOf } from '../rollout-options'
import { printTables } from '../tables'
import { lessonLines } from './lesson-lines'
import type { BankOptions } from './options'

type RunOptions = BankOptions & { readonly tag?: string[]; readonly all?: boolean; readonly maxCost?: number }

/** Opens the store, and calls `task` with the command's options and the ids of the runs that they select. */
function onRuns(
  named: readonly string[],
  options: RunOptions,
  task: (store: Store, fields: object) => Promise<void>,
): Promise<void> {
  const { tag, all, maxCost } = options
  if (named.length > 0 === Boolean(tag || all))
    throw new UserError('Name some runs, or else give --tag or --all.')
  return withProject(
    options,
    async (store) => {
      const ids = await idsInOrder(store, named.length > 0 ? { ids: [...named] } : { filter: { tag } })
      await task(store, { ...options, ids, limits: maxCost === undefined ? undefined : { cost: maxCost } })
    },
    named[0],
  )
}

function printFailed(failed: readonly Failed[]): void {
  for (const { id, name, error } of failed) printError(oneLine(`${id} ${name}: ${error}`))
  if (failed.length > 0) process.exitCode = 1
}

export const judge = (ids: readonly string[], options: RunOptions): Promise<void> =>
  onRuns(ids, options, async (store, fields) => {
    const report = await resumed(store, 'judge', judgeJob, checked(judgeOrderSchema, fields))
    if (!report) return
    printFailed(report.failed)
    if (options.json) return printJson(report)
    for (const { logId, verdict, recorded, reason } of report.verdicts)
      await print(
        `${logId}  ${verdict}  ${recorded ? `(recorded: ${recorded})  ` : ''}${oneLine(reason).slice(0, 100)}`,
      )
    for (const each of report.accuracy) await print(oneLine(`${each.judge}: ${accuracyText(each)}`))
    if (report.spent) await print(spentText(report.spent, report.costLimit))
  })

export async function overruleRun(
  id: string,
  verdict: KnownOutcome | 'none',
  options: BankOptions,
): Promise<void> {
  const outcome = verdict === 'none' ? null : verdict
  await withProject(options, (store) => overrule(store, id, outcome), id)
  await (options.json
    ? printJson({ id, outcome })
    : print(outcome ? `Lessons from ${id} will be drawn from a ${outcome}.` : 'Taken back.'))
}

const partsText = (parts = 0): string => (parts > 0 ? `, read in ${counted(parts, 'part')}` : '')

export const extract = (ids: readonly string[], options: RunOptions): Promise<void> =>
  onRuns(ids, options, async (store, fields) => {
    const order = checked(extractOrderSchema, fields)
    const report = await resumed(store, 'extract', extractJob, {
      ...order,
      bank: (await openBank(store, order.bank)).id,
    })
    if (!report) return
    printFailed(report.failed)
    if (options.json) return printJson(report)
    for (const { id, name, outcome, decidedBy, parts, items } of report.extracted) {
      await print(oneLine(`Run ${id} ${name}: ${outcome} (${decidedBy})${partsText(parts)}`))
      for (const item of items) await print(lessonLines(item))
    }
    if (report.skipped.length > 0)
      await print(
        `The bank was drawn from ${counted(report.skipped.length, 'run')} before. Add --again to do so again.`,
      )
    if (report.spent) await print(spentText(report.spent, report.costLimit))
  })

function taskLines({ name, recalled, rollouts, best, items, error, notes, parts }: TaskView): string {
  const lines = [
    `Task ${name}${partsText(parts)}`,
    ...recalled.map(({ title, score }) => `  retrieved  ${score.toFixed(3)}  ${title}`),
    ...rollouts.map(
      ({ logId, arm, outcome, exitReason, rounds }) =>
        `  ${(exitReason === null ? 'stored' : arm).padEnd(9)}  ${logId}  ${outcome ?? exitReason ?? 'no outcome'}${rounds.length > 1 ? `, ${rounds.length} rounds` : ''}${logId === best?.logId ? ', the best' : ''}`,
    ),
    ...items.map(({ id, title }) => `  drew       ${id}  ${title}`),
    ...[...notes, ...(error ? [error] : [])].map((note) => `  ${note}`),
  ]
  return lines.map(oneLine).join('\n')
}

async function printTrial(store: Store, id: string, { json }: BankOptions): Promise<void> {
  const view = await viewTrial(store, id)
  const tasks = await viewTasks(store, await readTrialTasks(store, id))
  const comparison = view.heading.control ? await compareStored(store, { trial: id, by: 'strategy' }) : null
  if (json) return printJson({ ...view, tasks, comparison })
  await print(oneLine(`${id}  ${trialTitle(view.heading)}, ${view.heading.model}`))
  if (view.heading.spent) await print(spentText(view.heading.spent, view.heading.costLimit))
  for (const task of tasks) await print(`\n${taskLines(task)}`)
  if (!comparison || comparison.groups.length === 0) return
  await print('')
  await printTables(comparisonTables(comparison), comparisonNotes(comparison), { format: 'table' })
}

type TrialOptions = RunOptions & Omit<ReplayOptions, 'mode' | 'outcome'> & { readonly method?: TrialMethod }

export async function trial(ids: readonly string[], options: TrialOptions): Promise<void> {
  const { setting, strategyFiles } = await strategyOf(options)
  if (options.mcp !== undefined) await mcpServerNamed(options.mcp)
  const tasks = options.tasks === undefined ? {} : await folderChoice(options.tasks)
  await onRuns(ids, options, async (store, fields) => {
    const order = checked(trialJobSchema, {
      ...fields,
      ...tasks,
      setting,
      ...rolloutFieldsOf(options),
    })
    const { ids: tried, method, k, control } = order
    const rollouts = tried.length * ((method === 'parallel' ? k : 1) + Number(control))
    if (options.tasks !== undefined) announce(await planSandboxes(order, rollouts), options)
    const { id: bank } = await openBank(store, order.bank)
    const report = await resumed(store, 'trial', trialJob, { ...order, bank, strategyFiles })
    if (!report) return options.json ? printJson({ status: 'waiting' }) : undefined
    await printTrial(store, report.trial, options)
    printFailed(report.failed)
  })
}

export const trials = (id: string | undefined, options: BankOptions): Promise<void> =>
  withProject(
    options,
    async (store) => {
      if (id !== undefined) return printTrial(store, id, options)
      const all = await listTrials(store, (await getBank(store, options.bank)).id)
      if (options.json) return printJson(all)
      const lines = all.map(({ id, createdAt, heading, done }) =>
        oneLine(
          `${id}  ${createdAt.slice(0, 16)}  ${trialTitle(heading)}, ${done} of ${counted(heading.tasks, 'task')}`,
        ),
      )
      await print(lines.join('\n') || 'No trial yet.')
    },
    id,
  )
