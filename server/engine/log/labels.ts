import { calledActions, writtenAction } from './actions'
import { lessonsLabel } from './lessons'
import type { Log } from './log'
import { LogMemo } from './memo'
import { textOf, type Item } from './message'
import { numbering, type Numbered } from './numbering'

const LENGTH = 110

// eslint-disable-next-line no-control-regex -- terminal colour codes start with the escape character
const NOISE = /\u001b\[[0-9;]*[A-Za-z]|<returncode>0<\/returncode>|<\/?output>/g

function line(text: string): string {
  if (!text) return ''
  const start = text
    .slice(0, LENGTH * 6)
    .replace(NOISE, '')
    .replace(/^\s*cd \S+ && /, '')
  return start
    .replace(/\s\s+|[^\S ]/g, ' ')
    .trim()
    .slice(0, LENGTH)
    .toWellFormed()
}

function itemLabel({ role, parts }: Item, answeredInText: boolean, memo: LogMemo): string {
  if (role === 'assistant') {
    const actions = memo.of(calledActions, parts)
    const action = actions[0] ?? (answeredInText ? writtenAction(parts) : undefined)
    if (action) return (actions.length > 1 ? `(${actions.length}) ` : '') + line(action.command)
  }
  const said = line(textOf(parts.filter((part) => part.type !== 'reasoning')) || textOf(parts))
  if (said) return said
  const flat = parts.flatMap((part): Item['parts'] => (part.type === 'tool_result' ? part.content : [part]))
  const unreadable = flat.flatMap((part) =>
    part.type === 'opaque' ? [part.label] : part.type === 'image' ? ['image'] : [],
  )
  return unreadable.map((label) => `[${label}]`).join(' ')
}

function labelOf(entry: Numbered, writesActions: boolean, memo: LogMemo): string {
  if ('parts' in entry) return itemLabel(entry, writesActions, memo)
  if (entry.kind === 'preamble')
    return line(
      lessonsLabel(entry.system ?? '') ??
        entry.system ??
        entry.tools?.map(({ name }) => name).join(', ') ??
        '',
    )
  if (entry.kind === 'mask') return line(entry.stub)
  return entry.kind === 'call' ? line(entry.error ?? textOf(entry.discarded ?? [])) : ''
}

/** One short line for each number of the skeleton: a reply's action, or how a text begins. */
export function labelsOf(log: Log, memo = new LogMemo()): string[] {
  const numbered = numbering(log)
  const writesActions = numbered.some((entry) => 'parts' in entry && entry.tag === 'observation')
  return memo.resume<string[]>(`labels ${writesActions}`, log, (from, earlier = []) =>
    earlier.slice(0, from).concat(numbered.slice(from).map((entry) => labelOf(entry, writesActions, memo))),
  )
}
