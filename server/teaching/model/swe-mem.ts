import { z } from 'zod'
import { ok, refuse, unwrap, type Result } from '@/server/common/control'
import { percent } from '@/server/common/figures'
import { profiled, stepOf } from '@/server/engine/analysis'
import { applyEdits, editIdOf } from '@/server/engine/edits'
import {
  contextAfter,
  FULL_PAIRING,
  measure,
  pressure,
  Steps,
  type EventNumber,
  type Full,
  type Log,
  type Skeleton,
  type StepNumber,
} from '@/server/engine/log'
import { assumedBudgetNotes } from '@/server/engine/simulation'
import { seededRandom } from '@/server/engine/strategies'
import { countTokens } from '@/server/runs/prepare'
import { windowOfLog } from '@/server/runs/window'
import type { Proposal } from '../shared/proposal'
import { ask, type ModelTeacher } from './ask'
import { stepsText, tagged } from './material'
import { propose, type EditProposal } from './propose'

/** The judge is asked on this share of the steps, and never this near a compression. */
const JUDGING = { share: 0.1, quietSteps: 5 }

const judgeSchema = z.object({
  should_compress: z.boolean(),
  type: z.enum(['subtask_end', 'low_density', 'critical_issue', 'none']),
  reason: z.string().max(600),
})

/** The moment before a step. */
interface Moment {
  readonly step: StepNumber
  readonly position: EventNumber
  readonly promptTokens: number
}

function momentsOf(skeleton: Skeleton, lane: string): Moment[] {
  const run = profiled(skeleton)
  return run.analysis.calls.flatMap((call) => {
    const step = call.event.lane === lane ? stepOf(run, call) : undefined
    return step === undefined ? [] : [{ step, position: call.position, promptTokens: call.promptTokens }]
  })
}

function endsInOverflow({ events }: Log, lane: string): boolean {
  const last = events.findLast((event) => event.kind === 'call' && event.lane === lane)
  return last?.kind === 'call' && last.status === 'overflow'
}

/** Only the context of that moment: the writer may not know the future. */
function contextText(log: Log, lane: string, { position }: Moment, limit: number): string {
  return tagged(
    'history',
    stepsText(contextAfter<Full>(log, lane, position).slots, Steps.of<Full>(log, FULL_PAIRING), limit),
  )
}

async function judge(
  teacher: ModelTeacher,
  log: Log,
  lane: string,
  moment: Moment,
): Promise<string | undefined> {
  const verdict = await ask(teacher, {
    prompt: 'swe-mem-judge',
    material: (limit) => contextText(log, lane, moment, limit),
    schema: judgeSchema,
    accept: ok,
  })
  if (!verdict.ok) teacher.report(`Judging step ${moment.step}: ${verdict.reason}`)
  return verdict.ok && verdict.value.should_compress && verdict.value.type !== 'none'
    ? `${verdict.value.type}: ${verdict.value.reason}`
    : undefined
}

function write(
  teacher: ModelTeacher,
  log: Log,
  lane: string,
  moment: Moment,
  trigger: string,
): Promise<Result<EditProposal>> {
  const afterStep = moment.step - 1
  const step = z.int().min(1).max(afterStep)
  return ask(teacher, {
    prompt: 'swe-mem-write',
    material: (limit) =>
      `${contextText(log, lane, moment, limit)}\n\nThe call is step ${moment.step}. Why now: ${trigger}`,
    schema: z.object({
      analysis: z.string().max(1200),
      start_step_number: step,
      end_step_number: step,
      content: z.string().min(1),
      remaining_work: z.string().max(1200),
    }),
    accept: (
      { analysis, start_step_number: start, end_step_number: end, content, remaining_work: remainingWork },
      model,
    ) =>
      propose(
        teacher,
        log,
        { kind: 'compress', lane, afterStep, start, end, analysis, content, remainingWork },
        model,
        trigger,
      ),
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
  const calibrated = measure(recorded, countTokens)
  const edits = made.flatMap((each) => (each.kind === 'edit' ? each.edit : []))
  let log = unwrap(applyEdits(recorded, edits))
  let moments = momentsOf(edits.length > 0 ? measure(log, countTokens, calibrated) : calibrated, lane)
  const last = moments.findLastIndex(({ position }) => {
    const event = log.events[position]
    return event !== undefined && edits.some(({ id }) => id === editIdOf(event))
  })
  let [lastCompression, hasFailed] = [moments[last]?.step ?? 0, false]
  for (let index = Math.max(2, last + 2); index < moments.length; index++) {
    const moment = moments[index]
    if (!moment) break
    const left = 1 - moment.promptTokens / budget
    // One long result can take a run from plenty of room to an overflow, with no step under pressure.
    const isLastChance =
      index === moments.length - 1 && made.length + proposals.length === 0 && endsInOverflow(recorded, lane)
    const pressed = random() < pressure(left) || isLastChance
    const judged = !pressed && moment.step - lastCompression > JUDGING.quietSteps && random() < JUDGING.share
    if (pressed || judged) teacher.announce(`at step ${moment.step} of ${moments.at(-1)?.step}`)
    const trigger = pressed
      ? `budget: ${percent(Math.max(0, left), undefined, 0)} left${assumed.map((note) => `. ${note}`).join('')}`
      : judged
        ? await judge(teacher, log, lane, moment)
        : undefined
    if (!trigger) continue
    const proposal = await write(teacher, log, lane, moment, trigger)
    if (!proposal.ok) {
      hasFailed = true
      teacher.report(
        `At step ${moment.step}: ${proposal.reason}${pressed ? ' The later steps were not read.' : ''}`,
      )
      // The pressure only grows from here, so going on would fail again at every step.
      if (pressed) break
      continue
    }
    proposals.push(proposal.value)
    log = unwrap(applyEdits(log, [proposal.value.edit]))
    moments = momentsOf(measure(log, countTokens, calibrated), lane)
    lastCompression = moment.step
    index++
  }
  if (made.length + proposals.length > 0 || hasFailed) return ok(proposals)
  return refuse(
    [
      `Nothing called for a compression: the run stays within a budget of ${budget} tokens, and no judge found a reason.`,
      ...assumed,
    ].join(' '),
  )
}
