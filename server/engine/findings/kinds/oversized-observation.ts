import { must } from '@/server/common/control'
import { compact, counted, percent } from '@/server/common/figures'
import type { Detector } from '../inspected-log'
import { code, opening } from '../quote'

const LARGE = 10_000
const SHARE_OF_BUDGET = 0.25
const LEAST = 2000
/** Below twice the limit, a result must also loom in its prompt and be paid for several times. */
const SHARE_OF_PROMPT = 0.15
const LEAST_CALLS = 8
/** A diff is mostly what the agent was asked to review, and only a burden long after that. */
const DIFF = /\b(?:git|pr) (?:diff|show)\b/
const LEAST_CALLS_OF_DIFF = 40

/** An observation that no call was sent cost nothing. */
export const oversizedObservations: Detector = function* (subject) {
  const limit = Math.max(LEAST, Math.min(LARGE, SHARE_OF_BUDGET * (subject.skeleton.budget ?? Infinity)))
  for (const [lane, exchanges] of subject.exchanges) {
    for (const { action, reply, result } of exchanges) {
      const item = subject.skeleton.events[result]
      // No calibration doubles a size.
      if (item?.kind === 'message' && 2 * (item.tokens + item.reasoningTokens) < limit) continue
      const tokens = subject.tokens(result)
      if (tokens < limit) continue
      const calls = subject.callsBetween(lane, result, subject.hiddenAt(result))
      if (calls === 0) continue
      const call = must(subject.callAfter(lane, result))
      // The agent cut the result before it sent it, which the log does not show.
      if (call.promptTokens < tokens) continue
      const share = tokens / call.promptTokens
      if (tokens < 2 * limit && (share < SHARE_OF_PROMPT || calls < LEAST_CALLS)) continue
      if (DIFF.test(action.command) && tokens < 3 * limit && calls < LEAST_CALLS_OF_DIFF) continue
      yield {
        severity: tokens >= 2 * limit && calls >= 10 ? 'medium' : 'low',
        lane,
        call: call.position,
        message:
          `${code(action.command)} returned ${compact(tokens, 'estimated')} tokens, ${percent(share, undefined, 0)} ` +
          `of the next prompt, and they stayed in view for ${counted(calls, 'call')}.`,
        evidence: [
          { number: reply, label: 'The action', quote: opening(action.command) },
          { number: result, label: 'Its result', quote: opening(subject.text(result)) },
        ],
      }
    }
  }
}
