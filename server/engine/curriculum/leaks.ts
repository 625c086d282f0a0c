import { SHORTEST_ANSWER, TEACHER_WORDS, textOfEvent, THINK_LENGTH } from '../edits/checks'
import { whole } from '../figures'
import { textOf } from '../message'
import type { Trajectory } from '../trajectory'
import { mask, type KnownMask } from './filters'
import type { Turn } from './turns'

/**
 * ACM's checks of a turn that a teacher wrote. `think` is the edit's own reasoning. An imported run has no edit, so
 * there it is all that the reply says. A reason never quotes the answer.
 */
export function leaksOf(
  { header, events }: Trajectory,
  turn: Turn,
  think = textOf(turn.reply.parts.filter(({ type }) => type !== 'tool_call')),
): KnownMask[] {
  const answer = header.referenceAnswer?.trim().toLowerCase() ?? ''
  const holds = (text: string): boolean =>
    answer.length >= SHORTEST_ANSWER && text.toLowerCase().includes(answer)
  const at = `step ${turn.step}`
  const found: KnownMask[] = []
  if (holds(think)) found.push(mask('leak', `The reasoning of ${at} holds the reference answer.`))
  // A summary may repeat an answer that the agent had met, and a final answer may be the right one.
  const written = turn.results.filter(({ origin }) => origin === 'edit')
  const isMade = written.length > 0 && [turn.reply, ...written].some(({ parts }) => holds(textOf(parts)))
  if (!holds(think) && isMade && !events.slice(0, turn.position).some((event) => holds(textOfEvent(event))))
    found.push(
      mask('leak', `The memory call of ${at} holds the reference answer, which the agent had not met.`),
    )
  const words = [...new Set(think.toLowerCase().match(TEACHER_WORDS))]
  if (words.length > 0)
    found.push(mask('leak', `The reasoning of ${at} betrays a teacher: “${words.join('”, “')}”.`))
  if (think.length < THINK_LENGTH.least || think.length > THINK_LENGTH.most)
    found.push(mask('think-length', `The reasoning of ${at} has ${whole(think.length)} characters.`))
  return found
}
