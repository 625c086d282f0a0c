import { z } from 'zod'
import { ok, refuse, type Result } from '@/server/common/control'
import { percent } from '@/server/common/figures'
import { CompressionSeries, editIdOf } from '@/server/engine/edits'
import { pressure, type Log, type StepNumber } from '@/server/engine/log'
import { assumedBudgetNotes } from '@/server/engine/simulation'
import { seededRandom } from '@/server/engine/strategies'
import { countTokens } from '@/server/runs/prepare'
import { windowOfLog } from '@/server/runs/window'
import type { Proposal } from '../shared/proposal'
import { ask, type ModelTeacher } from './ask'
import { stepsText, tagged } from './material'
import { faultOf, type EditProposal } from './propose'

/** The judge is asked on this share of the steps, and never this near a compression. */
const JUDGING = { share: 0.1, quietSteps: 5 }

const judgeSchema = z.object({
  should_compress: z.boolean(),
  type: z.enum(['subtask_end', 'low_density', 'critical_issue', 'none']),
  reason: z.string().max(600),
})

function endsInOverflow({ events }: Log, lane: string): boolean {
  const last = events.findLast((event) => event.kind === 'call' && event.lane === lane)
  return last?.kind === 'call' && last.status === 'overflow'
}

/** Only the context of that moment: the writer may not know the future. */
const contextText = ({ slots, steps }: CompressionSeries, limit: number): string =>
  tagged('history', stepsText(slots, steps, limit))

async function judge(
  teacher: ModelTeacher,
  series: CompressionSeries,
  step: StepNumber,
): Promise<string | undefined> {
  const verdict = await ask(teacher, {
    prompt: 'swe-mem-judge',
    material: (limit) => contextText(series, limit),
    schema: judgeSchema,
    accept: ok,
  })
  if (!verdict.ok) teacher.report(`Judging step ${step}: ${verdict.reason}`)
  return verdict.ok && verdict.value.should_compress && verdict.value.type !== 'none'
    ? `${verdict.value.type}: ${verdict.value.reason}`
    : undefined
}

/** Adds the compression to the series, before this step. */
function write(
  teacher: ModelTeacher,
  series: CompressionSeries,
  lane: string,
  step: StepNumber,
  trigger: string,
): Promise<Result<EditProposal>> {
  const afterStep = step - 1
  const earlier = z.int().min(1).max(afterStep)
  return ask(teacher, {
    prompt: 'swe-mem-write',
    material: (limit) => `${contextText(series, limit)}\n\nThe call is step ${step}. Why now: ${trigger}`,
    schema: z.object({
      analysis: z.string().max(1200),
      start_step_number: earlier,
      end_step_number: earlier,
      content: z.string().min(1),
      remaining_work: z.string().max(1200),
    }),
    accept(
      { analysis, start_step_number: start, end_step_number: end, content, remaining_work: remainingWork },
      model,
    ): Result<EditProposal> {
      const draft = {
        kind: 'compress',
        lane,
        afterStep,
        start,
        end,
        analysis,
        content,
        remainingWork,
        model,
      } as const
      const checks = series.check(draft)
      const fault = checks.ok ? faultOf(checks.value) : checks.reason
      const edit = fault ? refuse(fault) : series.add(draft)
      return edit.ok ? ok({ kind: 'edit', model, reason: trigger, edit: edit.value }) : edit
    },
  })
}

/** Walks the recorded steps, compressing as it goes, so each proposal assumes those before it. It goes on after `made`. */
export async function teachSweMem(
  teacher: ModelTeacher,
  recorded: Log,
  lane: string,
  made: readonly Proposal[],
  chosen?: number,
): Promise<Result<EditProposal[]>> {
  const budget = chosen ?? windowOfLog(recorded).budget
  const assumed = chosen === undefined ? assumedBudgetNotes(windowOfLog(recorded)) : []
  const random = seededRandom(teacher.seed)
  const proposals: EditProposal[] = []
  const edits = made.flatMap((each) => (each.kind === 'edit' ? each.edit : []))
  const series = new CompressionSeries(recorded, lane, edits, countTokens, teacher.recorded)
  const { calls } = series
  const editIds = new Set<string | undefined>(edits.map(({ id }) => id))
  const last = calls.findLastIndex(({ call }) => editIds.has(editIdOf(call)))
  let [lastCompression, hasFailed] = [calls[last]?.step ?? 0, false]
  for (const each of calls.slice(Math.max(2, last + 2))) {
    const step = each.step + proposals.length
    const left = 1 - series.moveTo(each.call) / budget
    // One long result can take a run from plenty of room to an overflow, with no step under pressure.
    const isLastChance =
      each === calls.at(-1) && made.length + proposals.length === 0 && endsInOverflow(recorded, lane)
    const pressed = random() < pressure(left) || isLastChance
    const judged = !pressed && step - lastCompression > JUDGING.quietSteps && random() < JUDGING.share
    if (pressed || judged)
      teacher.announce(`at step ${step} of ${(calls.at(-1)?.step ?? 0) + proposals.length}`)
    const trigger = pressed
      ? `budget: ${percent(Math.max(0, left), undefined, 0)} left${assumed.map((note) => `. ${note}`).join('')}`
      : judged
        ? await judge(teacher, series, step)
        : undefined
    if (!trigger) continue
    const proposal = await write(teacher, series, lane, step, trigger)
    if (!proposal.ok) {
      hasFailed = true
      teacher.report(`At step ${step}: ${proposal.reason}${pressed ? ' The later steps were not read.' : ''}`)
      // The pressure only grows from here, so going on would fail again at every step.
      if (pressed) break
      continue
    }
    proposals.push(proposal.value)
    lastCompression = step
  }
  if (made.length + proposals.length > 0 || hasFailed) return ok(proposals)
  return refuse(
    [
      `Nothing called for a compression: the run stays within a budget of ${budget} tokens, and no judge found a reason.`,
      ...assumed,
    ].join(' '),
  )
}
