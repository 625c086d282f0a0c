import { hitRate, type Analysis } from '@/server/engine/analysis'
import { countsOf, outcomeSourceOf, taskOf, type Header, type Log } from '@/server/engine/log'
import type { Summary } from '@/server/store/commit'
import { columnText } from '@/server/store/store'
import { folderOf } from '@/server/usage/shared/folder'
import { sparklineOf } from './sparkline'

const LONGEST_CELL = 500
/** Years past 9999 do not fit the stored form of a date. A time beyond it is in the wrong unit. */
const LAST_INSTANT = Date.UTC(9999, 11, 31)

/** Those of the main lane, unless the agent made no call there. */
function promptSizes({ lanes }: Log, { calls }: Analysis): number[] {
  const main = lanes.find(({ kind }) => kind === 'main')?.id
  const own = calls.filter((call) => call.own)
  const inMain = own.filter((call) => call.event.lane === main)
  return (inMain.length > 0 ? inMain : own).map((call) => call.promptTokens)
}

function timesOf({ events }: Log): Pick<Summary, 'startedAt' | 'endedAt'> {
  let [first, last] = [Infinity, -Infinity]
  const note = (time: number | undefined): void => {
    if (time === undefined || !(time >= 0 && time <= LAST_INSTANT)) return
    first = Math.min(first, time)
    last = Math.max(last, time)
  }
  for (const event of events) {
    if (event.origin === 'inherited') continue
    note(event.time)
    if (event.kind === 'call') note(event.endTime)
  }
  return first > last
    ? { startedAt: null, endedAt: null }
    : { startedAt: new Date(first), endedAt: new Date(last) }
}

const cell = (text: string): string => columnText(text.slice(0, LONGEST_CELL))
const optionalCell = (text: string | undefined): string | null => (text === undefined ? null : cell(text))

type HeaderColumn =
  | 'name'
  | 'format'
  | 'task'
  | 'attempt'
  | 'agent'
  | 'folder'
  | 'model'
  | 'outcome'
  | 'outcomeSource'
  | 'reward'
  | 'example'

export const columnsOfHeader = (header: Header): Pick<Summary, HeaderColumn> => ({
  name: cell(header.name),
  format: cell(header.format),
  task: optionalCell(taskOf(header)),
  attempt: optionalCell(header.attempt),
  agent: optionalCell(header.agent),
  folder: optionalCell(folderOf(header)),
  model: optionalCell(header.model),
  outcome: header.outcome ?? null,
  outcomeSource: outcomeSourceOf(header) ?? null,
  reward: header.reward ?? null,
  example: header.example ?? false,
})

/** Every column that tables show of a run or a branch is computed here. */
export function summarise(log: Log, analysis: Analysis): Omit<Summary, 'findings'> {
  const { modelCalls, toolCalls, compactions } = countsOf(log)
  const { totals } = analysis
  return {
    ...columnsOfHeader(log.header),
    modelCalls,
    toolCalls,
    compactions,
    peakTokens: totals.peakTokens,
    promptTokens: totals.promptTokens,
    promptSource: totals.promptSource,
    cachedTokens: totals.cachedTokens,
    cacheHitRate: hitRate(totals) ?? null,
    cachedSource: totals.cachedSource,
    cacheBreaks: totals.cacheBreaks,
    cost: totals.cost ?? null,
    costSource: totals.costSource,
    sparkline: JSON.stringify(sparklineOf(promptSizes(log, analysis))),
    ...timesOf(log),
  }
}
