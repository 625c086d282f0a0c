import { ok, type Result } from '@/server/common/control'
import type { SpliceOf } from '../log/context'
import type { Stepped } from '../log/steps'
import type { StepDraft } from './draft'
import type { EventFactory } from './event-factory'
import { methodOf, offerOf } from './offer'
import { placeOf, type InsertionPoint } from './place'
import type { Editable, EditableEvent } from './point'
import { insertEvents, type Followers } from './rebase'
import { stepTexts } from './step-texts'

/** The preamble that offers a step's tool, if the agent lacks it, and the log with later preambles keeping the offer. */
function offering<S extends Stepped, E extends EditableEvent<S>>(
  log: Editable<S, E>,
  draft: StepDraft,
  { position, context }: InsertionPoint<S>,
  factory: EventFactory<S, E>,
): { added: E[]; events: readonly E[] } {
  const { syntax, used, offers } = factory.style
  const method = methodOf(draft.kind)
  const isOffer = (event: E | undefined): boolean =>
    offers.some((each) => each.preamble === event?.id && each.method === method)
  const field = syntax.form === 'tools' ? 'tools' : 'system'
  const sets = (event: EditableEvent<S>): boolean =>
    event.kind === 'preamble' && event.lane === draft.lane && event[field] !== undefined
  if (!method || used.includes(method) || isOffer(log.events.slice(0, position).findLast(sets)))
    return { added: [], events: log.events }

  const offer = offerOf(method, syntax)
  const events = log.events.map((event, index) => {
    const op: EditableEvent<S> = event
    if (index < position || op.kind !== 'preamble' || op.lane !== draft.lane || isOffer(event)) return event
    const { system, tools } = factory.extend(op, offer)
    return {
      ...event,
      system: op.system === undefined ? undefined : system,
      tools: op.tools === undefined ? undefined : tools,
    }
  })
  return { added: [factory.preamble(factory.extend(context, offer))], events }
}

/** The events of a new step. It has no `followers` if nothing that was recorded follows it. */
export function stepEvents<S extends Stepped, E extends EditableEvent<S>>(
  draft: StepDraft,
  { context, range, summaries }: Omit<InsertionPoint<S>, 'position'>,
  factory: EventFactory<S, E>,
): { inserted: E[]; followers?: Followers<S> } {
  const texts = stepTexts(draft, factory.style.syntax, factory.toolCallId, summaries)
  const reply = factory.item('reply', texts.reply)
  const asked = [factory.call(reply), factory.message(reply)]
  // An action or an answer takes the run another way, so nothing that was recorded follows from it.
  if (!texts.result) return { inserted: asked }

  const result = factory.item('result', texts.result)
  const step = [reply.id, result.id]
  const newest = context.slots.slice(-1).map(({ item }) => item.id)
  const followers = new Map<S['id'], readonly S['id'][]>(step.map((id) => [id, newest]))
  const ops: E[] = []
  if (texts.summary && (draft.kind === 'compress' || draft.kind === 'manage_context')) {
    const summary = factory.item('summary', texts.summary)
    const plan = texts.plan ? [factory.item('plan', texts.plan)] : []
    const splices: SpliceOf<S>[] =
      draft.kind === 'compress'
        ? [
            { remove: range, insert: [summary] },
            { remove: step, insert: plan },
          ]
        : [{ remove: [...range, ...step], insert: [summary] }]
    ops.push(factory.replace(draft.kind, splices, reply.id))
    followers.set(summary.id, range.length > 0 ? range : newest)
    for (const { id } of plan) followers.set(id, newest)
  }
  return { inserted: [...asked, factory.message(result), ...ops], followers }
}

/** The events of a log with a new step in it, or why the step does not fit. */
export function injectStep<S extends Stepped, E extends EditableEvent<S>>(
  log: Editable<S, E>,
  draft: StepDraft,
  factory: EventFactory<S, E>,
): Result<E[]> {
  const place = placeOf<S>(log, draft, factory.pairing)
  if (!place.ok) return place
  const { position } = place.value
  const { inserted, followers } = stepEvents(draft, place.value, factory)
  if (!followers) return ok([...log.events.slice(0, position), ...inserted])
  const { added, events } = offering(log, draft, place.value, factory)
  const insertion = { lane: draft.lane, position, inserted: [...added, ...inserted], followers }
  return ok(insertEvents<S, E>({ ...log, events }, insertion))
}
