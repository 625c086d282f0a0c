import { hashText } from '@/server/common/hash'
import { hashItem, type CallEvent, type Event, type Item, type Log, type Part } from '@/server/engine/log'

/*
 * A trail is a short, loose digest for each part of each message and for each op. That of an earlier version of a
 * log is a prefix of a later one's, so an index of trails finds the runs that are worth comparing. It never decides
 * that two runs are one. Stored rows depend on it, so its results must never change.
 */
const MARK_LENGTH = 8

const unspaced = (part: Part): Part =>
  part.type === 'tool_call' ? { ...part, arguments: part.arguments.replace(/\s+/g, '') } : part

const itemMarks = ({ role, parts }: Item): string[] =>
  parts.map((part) => hashItem({ role, parts: [unspaced(part)] }))

function eventMarks(event: Exclude<Event, CallEvent>): string[] {
  if (event.kind === 'message') return itemMarks(event)
  if (event.kind === 'preamble') return [hashText(`${event.system} ${event.tools?.map(({ name }) => name)}`)]
  if (event.kind !== 'replace') return [hashText(event.kind)]
  const inserted = event.splices.flatMap(({ insert }) =>
    insert.flatMap((item) => ('keep' in item ? [] : itemMarks(item))),
  )
  return [hashText(event.cause + inserted.join())]
}

/** A call's usage is final only once its lane's next call starts, so that is where it leaves its mark. */
export function trailOf({ header, events }: Log, most = Infinity): string[] {
  const marks = [hashText(header.format)]
  const lastUsage = new Map<string, CallEvent['usage']>()
  for (const event of events) {
    if (marks.length >= most) break
    if (event.kind !== 'call') {
      for (const mark of eventMarks(event)) marks.push(mark)
      continue
    }
    const usage = lastUsage.get(event.lane)
    if (usage) marks.push(hashText(`${usage.promptTokens} ${usage.cachedTokens} ${usage.completionTokens}`))
    lastUsage.set(event.lane, event.usage)
  }
  return marks.slice(0, most).map((mark) => mark.slice(0, MARK_LENGTH))
}
