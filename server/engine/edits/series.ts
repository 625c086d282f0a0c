import { must, ok, refuse, unwrap, type Result } from '@/server/common/control'
import type { CountTokens } from '@/server/common/tokens'
import { findLeaks, MetNames } from '../analysis/facts/leaks'
import type { Slot } from '../log/context'
import type { CallEvent, Event } from '../log/events'
import { foldOf, type Fold, type Full } from '../log/fold'
import { laneHistory } from '../log/lane-history'
import type { Log } from '../log/log'
import { compressedItems } from '../log/memory/swe-mem'
import { insertedBy } from '../log/numbering'
import type { EventNumber, StepNumber } from '../log/numbers'
import { FULL_PAIRING, Steps } from '../log/steps'
import { anchorOf } from './anchor'
import { anchorEdit, applyEdits, factoryFor, styleIn } from './apply'
import { teacherEditSchema, type Anchor, type Edit, type TeacherEdit } from './branch'
import { Carrier } from './carrier'
import { checkWords, textsOf, type Faults } from './checks'
import { lackOf } from './describe'
import type { EditDraft } from './draft'
import { stepEvents } from './inject'
import { methodOf, methodsAdvised, type AgentStyle } from './offer'
import { placeOf } from './place'
import { callsAtPoints } from './point'
import { PromptMeter, yardstickOf, type Yardstick } from './prompt-meter'

type Compression = Extract<EditDraft, { kind: 'compress' }>

const positionsOf = ({ events }: Log): Map<string, EventNumber> =>
  new Map(events.map(({ id }, position) => [id, position]))

const laneOnly = (log: Log, lane: string): Log => ({ ...log, events: laneHistory(log, lane) })

/** One reading of a version of a lane's history. It stands before one of its calls. */
class LaneReading {
  readonly carrier: Carrier
  readonly fold: Fold<Full>
  readonly meter: PromptMeter
  readonly positions: ReadonlyMap<string, EventNumber>
  readonly points: ReadonlySet<EventNumber>
  /** Those that have been read, by id. */
  readonly events = new Map<string, Event>()

  constructor(
    readonly log: Log,
    lane: string,
    yardstick: Yardstick,
  ) {
    this.carrier = new Carrier(log, lane)
    this.fold = foldOf(log)
    this.meter = new PromptMeter(log, lane, yardstick)
    this.positions = positionsOf(log)
    this.points = callsAtPoints<Full>(log, Steps.of<Full>(log, FULL_PAIRING), lane)
  }

  readTo(callId: string): void {
    this.take(this.carrier.readTo(must(this.positions.get(callId))))
  }

  take(events: readonly Event[]): void {
    for (const event of events) {
      this.events.set(event.id, event)
      this.fold.apply(event)
      this.meter.push(event)
    }
  }
}

/**
 * Walks a lane's calls, and inserts compressions as it goes. The edits, contexts and sizes are those that `anchorEdit`,
 * `applyEdits` and `analyse` give, and a law test holds it to that. But those pass over the whole log for each edit.
 *
 * Here only an edit that does more than add a step before the current call takes that way: the first, which marks what
 * follows as carried over and offers the tool, and one that goes before a failed call.
 */
export class CompressionSeries {
  /** The lane's calls that wrote a step, with its number before any step is inserted. */
  readonly calls: readonly { readonly call: CallEvent; readonly step: StepNumber }[]
  readonly #start: Log
  readonly #positions: ReadonlyMap<string, EventNumber>
  readonly #met: MetNames
  readonly #yardstick: Yardstick
  readonly #style: AgentStyle<string>
  #reading: LaneReading
  #callId = ''
  #isCarried = false
  #hasInserted = false

  /** It goes on from `log` with the edits `made`. For a branch, `recorded` is its recorded run. */
  constructor(
    log: Log,
    private readonly lane: string,
    made: readonly Edit[],
    count: CountTokens,
    private readonly recorded?: Log,
  ) {
    this.#start = unwrap(applyEdits(log, made))
    this.#positions = positionsOf(this.#start)
    this.#met = new MetNames(this.#start, lane)
    this.#yardstick = yardstickOf(log, count)
    this.#style = styleIn(this.#start, lane)
    this.#reading = new LaneReading(laneOnly(this.#start, lane), lane, this.#yardstick)
    const steps = Steps.of<Full>(this.#start, FULL_PAIRING)
    this.calls = this.#start.events.flatMap((call) => {
      const step = call.kind === 'call' && call.lane === lane ? steps.span(call.reply ?? '').last : 0
      return call.kind === 'call' && step > 0 ? [{ call, step }] : []
    })
  }

  /** Goes forward to just before one of `calls`, and gives the tokens of its prompt. */
  moveTo({ id }: CallEvent): number {
    const { log, positions, meter } = this.#reading
    this.#reading.readTo((this.#callId = id))
    const call = log.events[must(positions.get(id))]
    return meter.tokensAt(must(call?.kind === 'call' ? call : undefined))
  }

  get slots(): readonly Slot<Full>[] {
    return this.#reading.fold.lane(this.lane).slots
  }

  /** It knows the steps so far. */
  get steps(): Steps<Full> {
    return this.#reading.carrier.steps
  }

  /** For a draft that follows the step before the current call. It refuses one that does not fit. */
  check(draft: Compression): Result<Faults> {
    const next = this.#eventAfter(draft)
    if (!next.ok) return next
    const { lane, recorded } = this
    const point = { trajectory: this.#start, lane, position: must(this.#positions.get(next.value)), recorded }
    return ok({ leaks: findLeaks(point, textsOf(draft), this.#met), ...checkWords(draft) })
  }

  /** Inserts such a draft, at most one at a call. If it is refused, nothing changes. */
  add(draft: Compression, id: string = crypto.randomUUID()): Result<TeacherEdit> {
    if (this.#isCarried && this.#isAtPoint(draft) && this.#isOffered()) return this.#insert(draft, id)
    const log = this.#wholeLog()
    const edit = anchorEdit(log, draft, id)
    if (edit.ok) {
      this.#readAgain(unwrap(applyEdits(log, [edit.value])))
      this.#isCarried = true
    }
    return edit
  }

  #isAtPoint({ afterStep }: Compression): boolean {
    const { points, positions } = this.#reading
    return points.has(must(positions.get(this.#callId))) && afterStep === this.steps.replies(this.lane).length
  }

  #isOffered(): boolean {
    const { system, tools = [] } = this.#reading.fold.lane(this.lane)
    const { syntax, used } = this.#style
    const offered = syntax.form === 'tools' ? tools.map(({ name }) => methodOf(name)) : methodsAdvised(system)
    return [...used, ...offered].includes('swe-mem')
  }

  #rangeOf(draft: Compression): Result<string[]> {
    return compressedItems(this.slots, this.steps, draft, draft.afterStep + 1)
  }

  /** The id of the event that the draft goes before. */
  #eventAfter(draft: Compression): Result<string> {
    if (this.#isAtPoint(draft)) {
      const range = this.#rangeOf(draft)
      return range.ok ? ok(this.#callId) : range
    }
    const log = this.#wholeLog()
    const place = placeOf<Full>(log, draft, FULL_PAIRING)
    return place.ok ? ok(log.events[place.value.position]?.id ?? this.#callId) : place
  }

  #insert(draft: Compression, id: string): Result<TeacherEdit> {
    const lack = lackOf(draft)
    const range = lack ? refuse(lack) : this.#rangeOf(draft)
    if (!range.ok) return range
    const reading = this.#reading
    const anchor = (step: StepNumber): Anchor =>
      anchorOf(must(reading.events.get(must(this.steps.replies(this.lane)[step - 1]))))
    const anchors = { after: anchor(draft.afterStep), from: anchor(draft.start), to: anchor(draft.end) }
    const place = { context: reading.fold.lane(this.lane), range: range.value, summaries: 0 }
    const { inserted, followers } = stepEvents<Full, Event>(
      draft,
      place,
      factoryFor(this.#style, id, this.lane),
    )
    const items = inserted.flatMap((event) =>
      event.kind === 'replace' ? event.splices.flatMap(insertedBy<Full>) : [],
    )
    reading.carrier.insert(
      inserted,
      range.value,
      items.map((item) => item.id),
      must(followers),
    )
    reading.take(inserted)
    this.#hasInserted = true
    return ok(teacherEditSchema.parse({ ...draft, id, ...anchors }))
  }

  /** The lane's history with every edit so far. */
  #wholeLog(): Log {
    const { log, carrier } = this.#reading
    if (this.#hasInserted) {
      carrier.readTo(log.events.length)
      this.#readAgain({ ...log, events: carrier.events })
    }
    return this.#reading.log
  }

  #readAgain(log: Log): void {
    this.#reading = new LaneReading(log, this.lane, this.#yardstick)
    this.#reading.readTo(this.#callId)
    this.#hasInserted = false
  }
}
