import { must } from '@/server/common/control'
import { actionsOf } from '../../analysis/facts/extract'
import { factUses } from '../../analysis/facts/uses'
import type { Action } from '../../log/actions'
import type { Event } from '../../log/events'
import { isSummary } from '../../log/message'
import type { EntryNumber } from '../../log/numbers'
import { RECALL_TOOLS } from '../../log/recall-tools'
import { isSameValue } from '../../log/sharing'
import { isOp } from '../../log/skeleton'
import type { Finding } from '../finding'
import { isFullyLogged, type Detector, type InspectedLog } from '../inspected-log'
import { lossesOf, type Loss } from '../losses'
import { around, bareLine, codeList } from '../quote'

/** Further than this from an op, the agent is on other work, which no summary could have foreseen. */
const NEAR_CALLS = 25
/** The agent must use the fact this soon after it comes back, or it did not fetch it for that. */
const CALLS_AFTER_RETURN = 3
/** No summary of more tokens can keep every name, so it is only blamed for what the agent was working with. */
const VAST_RANGE = 30_000
const MOST_PER_OP = 3
/** A longer action is a patch or a script, whose names the agent copies or knows by heart. Ids it cannot. */
const LONGEST_ACTION = 600
const ID = /\d.*\d|^\d/
const FILE_AND_LINE = /^\S+?:\d+:/
const SEARCH = /grep|glob|search|^(?:rg|ls|find)$/i

const actionsWith = (subject: InspectedLog, { fact, use }: Loss): Action[] =>
  subject.memo.of(actionsOf, subject.parts(use)).filter(({ command }) => command.includes(fact.key))

/** A summary that the log lacks may have held the fact all along. */
function isLogged(subject: InspectedLog, { lane, op, use }: Loss): boolean {
  const compaction = subject.compactionAt(op)
  const inserted = compaction?.inserted.flatMap((number) => subject.parts(number)) ?? []
  if (compaction?.event.uncertain !== undefined || inserted.some(({ type }) => type === 'opaque'))
    return false
  return subject.callBefore(lane, use)?.event.reply === use
}

/** So may text that the log leaves out of the prompt. */
function isCertain(subject: InspectedLog, { lane, fetched, use }: Loss): boolean {
  const call = must(subject.callBefore(lane, use))
  return fetched !== undefined || call.event.origin === 'carried' || isFullyLogged(call)
}

/** Whether the agent wrote the fact shortly before it came back, or an earlier summary thought it worth keeping. */
function wasInHand(subject: InspectedLog, { fact, lane, op }: Loss, back: number): boolean {
  return fact.holders.some((holder) => {
    const { item, enteredAt } = must(subject.outline.lives.get(holder))
    const isRecent = item.role === 'assistant' && subject.callsBetween(lane, enteredAt, back) <= NEAR_CALLS
    return enteredAt < op && (isRecent || isSummary(item))
  })
}

/** An edit quotes the lines that it changes, so it reads them first whatever a summary holds. */
function wasCopied(subject: InspectedLog, loss: Loss, fetched: number): boolean {
  const { key } = loss.fact
  const actions = actionsWith(subject, loss)
  return subject
    .text(fetched)
    .split('\n')
    .filter((line) => line.includes(key))
    .map((line) => bareLine(line.replace(FILE_AND_LINE, '')))
    .some((line) => /\s/.test(line) && actions.some(({ command }) => command.includes(line)))
}

/** A loss, with what its texts say of it. Sizes have no part in this, since they are fitted anew as a log grows. */
interface Suspect {
  /** That of the use. */
  readonly position: number
  readonly loss: Loss
  /** Whether the fact was missed, and did not merely turn up both before and after the op, by the size of its range. */
  readonly isMissed: { readonly ifVast: boolean; readonly otherwise: boolean }
  /** The length of the log, from which the numbers of inserted items count. */
  readonly events: number
}

function judge(subject: InspectedLog, loss: Loss): Suspect['isMissed'] | undefined {
  const { fact, lane, source, op, fetched, use } = loss
  const back = fetched === undefined ? op : must(subject.outline.lives.get(fetched)).enteredAt
  if (subject.callsBetween(lane, op, back) > NEAR_CALLS) return undefined
  if (fetched !== undefined && subject.callsBetween(lane, back, use) > CALLS_AFTER_RETURN) return undefined
  const isBrief = actionsWith(subject, loss).some(({ command }) => command.length <= LONGEST_ACTION)
  if ((!isBrief && !ID.test(fact.key)) || !isLogged(subject, loss)) return undefined
  if (fetched === undefined)
    return { ifVast: subject.skeleton.events[use]?.origin === 'carried', otherwise: true }
  const tool = subject.outline.lives.get(fetched)?.item.tool ?? ''
  if (RECALL_TOOLS.includes(tool)) return { ifVast: true, otherwise: true }
  if (wasCopied(subject, loss, fetched)) return undefined
  const isInHand = wasInHand(subject, loss, back)
  const lineIn = (number: EntryNumber): string => bareLine(around(subject.text(number), fact.key))
  return { ifVast: isInHand && SEARCH.test(tool), otherwise: isInHand || lineIn(source) === lineIn(fetched) }
}

/** Nothing is lost before it. -1 if the log has none. */
const firstOpIn = ({ skeleton }: InspectedLog): number => skeleton.events.findIndex(isOp)

function* suspectsIn(subject: InspectedLog, from: number): Generator<Suspect> {
  const { trajectory, memo } = subject
  for (const fact of factUses(trajectory, Math.max(from, firstOpIn(subject)), memo)) {
    for (const loss of lossesOf(subject, fact)) {
      const isMissed = loss.use >= from && judge(subject, loss)
      if (isMissed) yield { position: loss.use, loss, isMissed, events: trajectory.events.length }
    }
  }
}

function missedIn(subject: InspectedLog): Loss[] {
  const { trajectory, memo } = subject
  // A preamble takes its facts out of the whole log.
  const preambles = trajectory.events.filter(({ kind }) => kind === 'preamble')
  const { suspects } = memo.resume<{ suspects: Suspect[]; preambles: Event[] }>(
    'lost-fact',
    trajectory,
    (shared, earlier) => {
      const from = isSameValue(earlier?.preambles, preambles) ? shared : 0
      const kept = earlier?.suspects.filter(({ position }) => position < from) ?? []
      return { suspects: [...kept, ...suspectsIn(subject, from)], preambles }
    },
  )
  return suspects.flatMap(({ loss, isMissed, events }) => {
    const isVast = (subject.compactionAt(loss.op)?.removedTokens ?? 0) > VAST_RANGE
    if (!(isVast ? isMissed.ifVast : isMissed.otherwise) || !isCertain(subject, loss)) return []
    const moved = (number: number): number =>
      number < events ? number : number - events + trajectory.events.length
    return { ...loss, source: moved(loss.source), fetched: loss.fetched && moved(loss.fetched) }
  })
}

function describe(subject: InspectedLog, losses: readonly Loss[]): Omit<Finding, 'kind'> {
  const first = must(losses[0])
  const { fact, lane, source, op, fetched, use } = first
  const cite = (number: EntryNumber, label: string): Finding['evidence'][number] => ({
    number,
    label,
    quote: around(subject.text(number), fact.key),
  })
  const them = losses.length > 1 ? 'them' : 'it'
  const sequel =
    fetched === undefined
      ? `Step ${subject.step(use)} uses ${them}, and nothing in view holds ${them}.`
      : `The agent fetched ${them} again at step ${subject.step(fetched)}, and used ${them} at step ${subject.step(use)}.`
  return {
    severity: losses.length > 1 ? 'high' : 'medium',
    lane,
    call: must(subject.callBefore(lane, use)).position,
    message: `${subject.nameOf(op)} dropped ${codeList(losses.map((loss) => loss.fact.key))}. ${sequel}`,
    evidence: [
      cite(source, 'Last held here'),
      subject.evidenceOf(op),
      ...(fetched === undefined ? [] : [cite(fetched, 'Fetched again')]),
      {
        number: use,
        label: 'Needed here',
        quote: around(actionsWith(subject, first)[0]?.command ?? '', fact.key),
      },
    ],
    compaction: subject.compactionAt(op)?.position,
  }
}

/** Facts that came back in one observation make one finding. */
export const lostFacts: Detector = function* (subject) {
  if (firstOpIn(subject) < 0) return
  const groups = new Map<number, Loss[]>()
  for (const loss of missedIn(subject)) {
    const key = loss.fetched ?? loss.use
    const group = groups.get(key) ?? []
    if (group.push(loss) === 1) groups.set(key, group)
  }
  const counts = new Map<number, number>()
  for (const [, losses] of [...groups].sort(([a], [b]) => a - b)) {
    const { op } = must(losses.sort((a, b) => a.use - b.use)[0])
    counts.set(op, (counts.get(op) ?? 0) + 1)
    if (must(counts.get(op)) <= MOST_PER_OP)
      yield describe(
        subject,
        losses.filter((loss) => loss.op === op),
      )
  }
}
