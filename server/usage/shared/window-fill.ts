import { must } from '@/server/common/control'
import { fitOf, kindOf, type Analysis } from '@/server/engine/analysis'
import type { InspectedLog } from '@/server/engine/findings'
import { fileUseOf, FIRST_ITEM_SEGMENT, Prompts, TOOLS_SEGMENT } from '@/server/engine/log'
import { workingDirectoryOf } from './folder'
import type { WindowPart } from './measures'
import { calledTools, schemaShares } from './tool-schemas'

/** A name, its tokens summed over all the prompts that held them, and the number of its heaviest item. */
type FillEntry<Name extends string = string> = readonly [name: Name, tokens: number, item?: number]

/** What a run's prompts were made of. `parts` add up to the prompts' tokens, and the rest divide some of them. */
export interface WindowFill {
  readonly parts: readonly FillEntry<WindowPart>[]
  readonly tools: readonly FillEntry[]
  readonly files: readonly FillEntry[]
  /** The schemas of tools that the run never called. */
  readonly unused: readonly FillEntry[]
}

/** A run keeps only so many names of each list, so that its roll-up is small however long it is. */
const MOST_NAMES = 16
const LONGEST_NAME = 200

class Tally<Name extends string = string> {
  readonly #entries = new Map<Name, { tokens: number; most: number; item: number | undefined }>()

  add(name: Name | undefined, tokens: number, item?: number): void {
    if (name === undefined || tokens <= 0) return
    let entry = this.#entries.get(name)
    if (!entry) this.#entries.set(name, (entry = { tokens: 0, most: 0, item }))
    entry.tokens += tokens
    if (tokens > entry.most) [entry.most, entry.item] = [tokens, item]
  }

  largest(): FillEntry<Name>[] {
    return [...this.#entries]
      .filter(([name]) => name.length <= LONGEST_NAME)
      .sort((a, b) => b[1].tokens - a[1].tokens)
      .slice(0, MOST_NAMES)
      .map(([name, { tokens, item }]) =>
        item === undefined ? [name, Math.round(tokens)] : [name, Math.round(tokens), item],
      )
  }
}

const pathIn = (action: Parameters<typeof fileUseOf>[0]): string => fileUseOf(action)?.path ?? ''

/** By the number of each tool result: the file that it shows, relative to the agent's folder if it is in there. */
function filesShown({ exchanges, trajectory, memo }: InspectedLog): Map<number, string> {
  const folder = workingDirectoryOf(trajectory.header)
  const files = new Map<number, string>()
  for (const { action, result } of [...exchanges.values()].flat()) {
    const path = memo.of(pathIn, action)
    if (!path) continue
    const isInside =
      folder !== undefined && path.startsWith(folder) && /[/\\]/.test(path.charAt(folder.length))
    files.set(result, isInside ? path.slice(folder.length + 1) : path.replace(/^\.\//, ''))
  }
  return files
}

/** By the key of each list of tools: the share of it that each tool takes which the log never calls. */
function unusedShares({ trajectory, skeleton }: InspectedLog): Map<number, [string, number][]> {
  const shares = new Map<number, [string, number][]>()
  let called: Set<string> | undefined
  for (const [position, event] of skeleton.events.entries()) {
    if (event.kind !== 'preamble' || !event.tools || shares.has(event.tools.key)) continue
    const source = trajectory.events[position]
    const used = (called ??= calledTools(trajectory))
    const offered = [...schemaShares((source?.kind === 'preamble' && source.tools) || [])]
    shares.set(
      event.tools.key,
      offered.filter(([name]) => !used.has(name)),
    )
  }
  return shares
}

/** A lane's prompt. `weight` counts its calls so far, and a segment is paid for by those since it came. */
interface LaneWindow {
  weight: number
  readonly segments: { readonly since: number; readonly count: (calls: number) => void }[]
}

/** One pass, in which a segment is counted when it leaves its prompt. Only the agent's own calls count. */
export function windowFillOf(subject: InspectedLog, { calls }: Analysis): WindowFill {
  const { skeleton } = subject
  const [parts, tools, files, unused] = [new Tally<WindowPart>(), new Tally(), new Tally(), new Tally()]
  const [shown, shares] = [filesShown(subject), unusedShares(subject)]
  const prompts = new Prompts(skeleton.lanes)
  const windows = new Map(
    skeleton.lanes.map(({ id }): [string, LaneWindow] => [id, { weight: 0, segments: [] }]),
  )

  const counterOf = (lane: string, segment: number): ((calls: number) => void) => {
    const prompt = prompts.lane(lane)
    const tokens = prompt.tokensOf(segment)
    if (segment === TOOLS_SEGMENT) {
      const idle = shares.get(must(prompt.keys[segment])) ?? []
      return (calls) => {
        for (const [name, share] of idle) unused.add(name, share * tokens * calls)
        const wasted = idle.reduce((total, [, share]) => total + share, 0)
        parts.add('unusedSchemas', wasted * tokens * calls)
        parts.add('schemas', (1 - wasted) * tokens * calls)
      }
    }
    if (segment < FIRST_ITEM_SEGMENT) return (calls) => parts.add('system', tokens * calls)
    const { item } = must(prompt.slotOf(segment))
    const [kind, reasoning] = [kindOf(item), prompt.reasoningOf(segment)]
    return (calls) => {
      parts.add(kind, (tokens - reasoning) * calls, item.id)
      parts.add('reasoning', reasoning * calls, item.id)
      if (kind !== 'observation') return
      tools.add(item.tool, tokens * calls, item.id)
      files.add(shown.get(item.id), tokens * calls, item.id)
    }
  }
  const keepOnly = (window: LaneWindow, length: number): void => {
    for (const { since, count } of window.segments.splice(length)) count(window.weight - since)
  }

  let next = 0
  for (const event of skeleton.events) {
    prompts.apply(event)
    if (event.kind !== 'call') continue
    const call = must(calls[next++])
    if (!call.own) continue
    const prompt = prompts.lane(event.lane).sync(event)
    const window = must(windows.get(event.lane))
    keepOnly(window, prompt.takeChanged())
    for (let segment = window.segments.length; segment < prompt.keys.length; segment++)
      window.segments.push({ since: window.weight, count: counterOf(event.lane, segment) })
    const { hidden, stretch } = fitOf(call)
    window.weight += stretch
    parts.add('hidden', hidden)
    parts.add('user', prompt.transientTokens(event) * stretch)
  }
  for (const window of windows.values()) keepOnly(window, 0)
  return { parts: parts.largest(), tools: tools.largest(), files: files.largest(), unused: unused.largest() }
}
