import { greatest } from 'd3-array'
import type { FactUses } from '@/server/engine/analysis'
import { textOf, toolCallsOf, type Log } from '@/server/engine/log'
import { parsed, record } from '@/server/formats/chat/json'

/** The longest line of the text that an edit replaces, which the model has to copy exactly. */
function quotedBy(args: string): string[] {
  const { old_string, old_str } = record(parsed(args))
  const lines = String(old_string ?? old_str ?? '').split('\n')
  const longest = greatest(
    lines.map((line) => line.trim()),
    (line) => line.length,
  )
  return longest ? [longest] : []
}

/** One more fact for each edit. A stub's names never hold it, so it shows the fetches that names alone would hide. */
export function quotedLines({ events }: Log): FactUses {
  const texts: [number, string][] = []
  return events.flatMap((event, number) => {
    if (event.kind !== 'message') return []
    const calls = toolCallsOf(event.parts)
    const facts = calls
      .flatMap((call) => quotedBy(call.arguments))
      .map((line) => ({
        key: `${line}\n`,
        text: line,
        kind: 'identifier' as const,
        holders: texts.filter(([, said]) => said.includes(line)).map(([holder]) => holder),
        uses: [number],
      }))
    const written = calls.flatMap((call) => Object.values(record(parsed(call.arguments))))
    texts.push([number, [textOf(event.parts), ...written].join('\n')])
    return facts
  })
}
