import type { CallDraft } from '@/server/engine/log'
import { count, list, num, parsed, record, sourceText, type JsonRecord } from '../../chat/json'
import { usageFrom } from '../../chat/usage'
import type { Transcript } from '../../transcripts/transcript'
import { partsOf, writeMessage } from './messages'

const UNTIMED =
  'The log does not say when this happened. Import the task’s folder, whose ui_messages.json does.'
const ALONE =
  'Without the ui_messages.json beside it, the log may lack usage, and does not say which messages Cline dropped.'

/** Early Roo Code and all of Cline leave the cache out of `tokensIn`. */
function callOf(request: JsonRecord | undefined, isRoo: boolean): CallDraft {
  const {
    tokensIn,
    tokensOut: output,
    cacheReads: read,
    cacheWrites: written,
    cost,
  } = record(parsed(request?.text))
  const isWhole = isRoo && (count(tokensIn) ?? 0) >= (count(read) ?? 0) + (count(written) ?? 0)
  return {
    usage: usageFrom({ [isWhole ? 'prompt' : 'uncached']: tokensIn, output, read, written }),
    cost: num(cost) || undefined,
  }
}

/** Roo Code leaves a summary or a marker where the hidden messages end. Only the notice has the time. */
function hide(to: Transcript, message: JsonRecord, notice: JsonRecord | undefined): void {
  const after = to.mark
  const item = { role: message.role === 'assistant' ? 'assistant' : 'user', parts: partsOf(message) } as const
  // Since 3.43 a summary is the user's, and stands for the task too.
  const isFresh = message.isSummary === true && item.role === 'user'
  const write = (): void =>
    to.compact({
      cause: message.isSummary ? 'summary' : 'window',
      before: (all) => (isFresh ? [] : all.slice(0, 1)),
      summary: [{ ...item, tag: message.isSummary ? 'summary' : 'placeholder' }],
      after,
      uncertain: notice || isFresh ? undefined : UNTIMED,
    })
  const time = num(notice?.ts)
  if (time === undefined || isFresh) write()
  else to.later(time, write)
}

/** An `api_conversation_history.json`, with the lines of the chat panel from `ui_messages.json`. */
export function writeTask(
  history: readonly JsonRecord[],
  panel: readonly JsonRecord[],
  to: Transcript,
): void {
  const isRoo =
    sourceText(history[0]).includes('<slug>') ||
    history.some((each) => each.isSummary ?? each.isTruncationMarker)
  const requests = panel.filter(({ say }) => say === 'api_req_started')
  // Cline notes the index of the last message before it adds the request's own. A request that was retried comes twice.
  const byIndex = new Map(requests.map((each) => [(num(each.conversationHistoryIndex) ?? NaN) + 2, each]))
  const notices = panel.filter((each) => each.contextCondense ?? each.contextTruncation)
  to.header.agent = isRoo ? 'Roo Code' : 'Cline'
  if (panel.length === 0) to.caveats.set(ALONE, 'note')
  let [dropped, next] = [1, 0]
  history.forEach((message, index) => {
    let request = byIndex.get(index)
    if (message.role === 'assistant' && !message.isSummary && !request) {
      while ((num(requests[next]?.ts) ?? Infinity) <= (num(message.ts) ?? -Infinity))
        request = requests[next++]
    }
    to.at(message.ts ?? request?.ts).enter(index)
    if (message.isSummary || message.isTruncationMarker) {
      const key = message.condenseId ?? message.truncationId
      const own = notices.findIndex((each) => {
        const { condenseId, truncationId } = record(each.contextCondense ?? each.contextTruncation)
        return (condenseId ?? truncationId) === key
      })
      return hide(to, message, own < 0 ? undefined : notices.splice(own, 1)[0])
    }
    // Cline stops sending a range of messages after the first two. It settles the range after it notes the request,
    // so the line that follows has it.
    const answer = request && panel[panel.indexOf(request) + 1]
    const last = count(list((answer ?? request)?.conversationHistoryDeletedRange)[1]) ?? 0
    if (last > dropped) {
      dropped = last
      to.compact({ before: (all) => all.slice(0, 2), after: to.markOf(last + 1) })
    }
    writeMessage(to, message, callOf(request, isRoo))
  })
  to.catchUp(Infinity)
}
