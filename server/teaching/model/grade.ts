import { z } from 'zod'
import { ok, refuse, type Result } from '@/server/common/control'
import {
  foldOf,
  FULL_PAIRING,
  insertedBy,
  Steps,
  textOf,
  type Event,
  type Full,
  type Log,
  type MessageEvent,
  type Slot,
} from '@/server/engine/log'
import { checkAnswers, optionsOf, type Criterion, type Rubric } from '@/server/grading/shared/rubrics'
import { versionAnchor, versionsIn } from '@/server/grading/shared/version'
import type { Proposal } from '../shared/proposal'
import { ask, type ModelTeacher } from './ask'
import { cut, stepsText, tagged } from './material'

/** How many messages after a memory call or a step the grader sees. */
const FOLLOWING = 20

function answerSchema(
  criterion: Criterion,
): z.ZodType<{ reason: string; answer: string | number | boolean }> {
  const answer =
    criterion.type === 'text'
      ? z.string().max(600)
      : z.literal(optionsOf(criterion).map(({ value }) => value))
  return z.object({ reason: z.string().max(400), answer })
}

function rubricText({ name, description, criteria }: Rubric): string {
  const lines = criteria.map((criterion) => {
    const levels = optionsOf(criterion).flatMap((option) =>
      option.description ? [`\n  ${option.label}: ${option.description}`] : [],
    )
    return `${criterion.id}: ${criterion.label}. ${criterion.question}${levels.join('')}`
  })
  return tagged('rubric', [`${name}. ${description}`, ...lines].join('\n'))
}

/** A message or an op to grade, with what the lane saw just before it. */
interface PlacedSubject {
  readonly target: Event
  readonly before: readonly Slot<Full>[]
  readonly following: readonly MessageEvent[]
}

const messagesIn = ({ events }: Log, lane: string): MessageEvent[] =>
  events.filter((event) => event.kind === 'message').filter((event) => event.lane === lane)

const messagesText = (messages: readonly MessageEvent[], steps: Steps<Full>, limit: number): string =>
  stepsText(
    messages.map((item) => ({ item, stub: undefined })),
    steps,
    limit,
  )

/** In one pass, so each holds only until the next is asked for. */
function* placed(log: Log, lane: string, targets: ReadonlySet<Event>): Generator<PlacedSubject> {
  const [fold, messages] = [foldOf(log), messagesIn(log, lane)]
  let next = 0
  for (const event of log.events) {
    if (event === messages[next]) next++
    if (targets.has(event))
      yield {
        target: event,
        before: fold.lane(lane).slots,
        following: messages.slice(next, next + FOLLOWING),
      }
    fold.apply(event)
  }
}

function subjectText(
  { target, before, following }: PlacedSubject,
  steps: Steps<Full>,
  limit: number,
): string {
  const items =
    target.kind === 'replace'
      ? target.splices.flatMap(insertedBy<Full>)
      : target.kind === 'message'
        ? [target]
        : []
  const written = items.map(({ parts }) => cut(textOf(parts), limit * 4)).join('\n\n')
  const span = steps.span(items[0]?.id ?? '')
  return [
    tagged('context_before', stepsText(before, steps, limit)),
    tagged(
      'to_grade',
      target.kind === 'replace'
        ? `Steps ${span.first} to ${span.last} were replaced by:\n${written}`
        : written,
    ),
    tagged('what_followed', messagesText(following, steps, limit)),
  ].join('\n\n')
}

/** Grades each subject of the rubric in a lane that is not among `made`. A subject that gets no valid answer is reported. */
export async function gradeByRubric(
  teacher: ModelTeacher,
  log: Log,
  lane: string,
  rubric: Rubric,
  made: readonly Proposal[],
): Promise<Result<Proposal[]>> {
  if (rubric.appliesTo === 'pair')
    return refuse(`${rubric.name} is for pairs, which people grade in a queue.`)
  const isSubject = (event: Event): boolean =>
    event.lane === lane &&
    (rubric.appliesTo === 'step'
      ? event.kind === 'message' && event.role === 'assistant'
      : event.kind === 'replace')
  const targets = rubric.appliesTo === 'run' ? undefined : new Set(log.events.filter(isSubject))
  const proposals: Proposal[] = []
  if (targets?.size === 0) return refuse(`It has nothing that ${rubric.name} applies to.`)
  const versions = versionsIn(log)
  const done = new Set(
    made.flatMap((each) =>
      each.kind === 'grade' ? [each.target && log.events[versions(each.target) ?? -1]] : [],
    ),
  )
  const steps = Steps.of<Full>(log, FULL_PAIRING)
  let number = 0
  for (const each of targets ? placed(log, lane, targets) : [undefined]) {
    number++
    const target = each?.target
    if (done.has(target)) continue
    const subject = targets
      ? `${rubric.appliesTo === 'step' ? 'step' : 'memory call'} ${number} of ${targets.size}`
      : 'the run'
    const text = (limit: number): string =>
      each
        ? subjectText(each, steps, limit)
        : tagged('run', messagesText(messagesIn(log, lane), steps, limit))
    teacher.announce(`grading ${subject}`)
    const graded = await ask(teacher, {
      prompt: 'grade',
      material: (limit) => `${text(limit)}\n\n${rubricText(rubric)}`,
      schema: z.object(
        Object.fromEntries(rubric.criteria.map((criterion) => [criterion.id, answerSchema(criterion)])),
      ),
      accept(reply, model): Result<Proposal> {
        const entries = Object.entries(reply)
        const answers = checkAnswers(
          rubric,
          Object.fromEntries(entries.map(([key, { answer }]) => [key, answer])),
        )
        if (!answers.ok) return answers
        const grade = { rubric: rubric.id, rubricVersion: rubric.version, answers: answers.value, model }
        const reasons = Object.fromEntries(entries.map(([key, { reason }]) => [key, reason]))
        const reason = rubric.criteria
          .map(({ id: key, label }) => `${label}: ${String(answers.value[key])}. ${reasons[key]}`)
          .join('\n')
        return ok({ kind: 'grade', ...grade, target: target && versionAnchor(target), reason, reasons })
      },
    })
    if (graded.ok) proposals.push(graded.value)
    else teacher.report(`Grading ${subject}: ${graded.reason}`)
  }
  return ok(proposals)
}
