import { sum } from 'd3-array'
import { compact, counted, percent, UNKNOWN, whole } from '@/server/common/figures'
import { figure, type FigureCell, type FigureTable } from '@/server/compare/table'
import { findingLabel } from '@/server/engine/findings'
import type { UsageSummary } from './gather'
import {
  BILL_CAUSES,
  CAUSE_WORDS,
  FILL_LISTS,
  PART_TITLES,
  type FillList,
  type WindowPart,
} from './shared/measures'
import { billText, causeTexts, FACTS_MEANING, SIMULATION_LIMIT, unbilledText } from './shared/wording'
import type { UsageGroup } from './totals'

/** What `pleat usage` prints. */
export interface UsageReport extends UsageSummary {
  readonly by: string | null
  readonly groups: readonly UsageGroup[]
}

const FILL_COLUMNS: Readonly<Record<FillList, string>> = {
  parts: 'part',
  tools: 'tool',
  files: 'file',
  unused: 'unused tool schema',
}
const SHOWN_NAMES = 5

const estimate = (cost: number | null): string => billText(cost, 'estimated')

function causeTable({ total, causes, unbilledSummaries }: UsageReport): FigureTable {
  const texts = causeTexts(causes)
  const row = (title: string, value: number, text = ''): FigureCell[] => [
    title,
    { value, text },
    figure(total ? value / total : null, percent),
  ]
  const rows = BILL_CAUSES.map((cause) =>
    cause === 'summarising' && causes[cause] === 0 && unbilledSummaries > 0
      ? [CAUSE_WORDS[cause].title, UNKNOWN, UNKNOWN]
      : row(CAUSE_WORDS[cause].title, causes[cause], texts[cause]),
  )
  return {
    title: 'Where the money went',
    columns: ['cause', 'cost', 'share'],
    rows: total === null ? [] : [...rows, row('Total', total, texts.total)],
  }
}

const groupTable = ({ by, groups, costSource, tokenSource }: UsageReport): FigureTable => ({
  title: `By ${by}`,
  columns: [by ?? '', 'runs', 'calls', 'prompt tokens', 'output tokens', 'cost'],
  rows: groups.map((group) => [
    group.key,
    figure(group.runs, whole),
    figure(group.calls, whole),
    figure(group.promptTokens, (tokens) => compact(tokens, tokenSource)),
    figure(group.outputTokens, (tokens) => compact(tokens, tokenSource)),
    figure(group.total, (cost) => billText(cost, costSource)),
  ]),
})

const remedyTable = ({ remedies, simulatedRuns }: UsageReport): FigureTable => ({
  title: `What would save most, simulated on ${counted(simulatedRuns, 'run')}`,
  columns: ['change', 'effect', 'bill', 'more facts at risk', 'runs dearer', 'to apply it'],
  rows: remedies.map(({ title, saving, share, risk, command, setting }) => [
    title,
    saving < 0 ? `costs ${estimate(-saving)} more` : `saves ${estimate(saving)}`,
    figure(-share, (change) => (share < 0 ? '+' : '') + percent(change)),
    figure(risk.facts, whole),
    figure(risk.dearerRuns, whole),
    command ?? setting ?? '',
  ]),
})

function fillTable({ windows }: UsageReport, list: FillList): FigureTable {
  const all = sum(windows.parts, ({ tokens }) => tokens)
  return {
    title: `What fills the windows, by ${FILL_COLUMNS[list]}`,
    columns: [FILL_COLUMNS[list], 'tokens sent', 'share', 'runs'],
    rows: windows[list]
      .slice(0, list === 'parts' ? undefined : SHOWN_NAMES)
      .map(({ name, tokens, runs }) => [
        list === 'parts' ? PART_TITLES[name as WindowPart] : name,
        figure(tokens, (count) => compact(count, 'estimated')),
        figure(tokens / all, percent),
        figure(runs, whole),
      ]),
  }
}

const findingTable = ({ findings }: UsageReport): FigureTable => ({
  title: 'Findings',
  columns: ['kind', 'findings', 'severe', 'runs'],
  rows: findings.map(({ kind, count, severe, runs }) => [
    findingLabel(kind),
    ...[count, severe, runs].map((value) => figure(value, whole)),
  ]),
})

export const usageTables = (report: UsageReport): FigureTable[] =>
  [
    causeTable(report),
    groupTable(report),
    remedyTable(report),
    ...FILL_LISTS.map((list) => fillTable(report, list)),
    findingTable(report),
  ].filter(({ rows }) => rows.length > 0)

export function usageLead(report: UsageReport): string {
  const { runs, calls, promptTokens, outputTokens, tokenSource, total, costSource } = report
  const used = `${counted(runs, 'run')}, ${counted(calls, 'call')} and ${compact(promptTokens + outputTokens, tokenSource)} tokens`
  return total === null ? `${used}, at no known cost.` : `${used} cost ${billText(total, costSource)}.`
}

export function usageNotes({
  unpricedCalls,
  unbilledSummaries,
  pendingRuns,
  staleRuns,
  remedies,
}: UsageReport): string[] {
  return [
    unpricedCalls > 0 &&
      `The cost leaves out ${counted(unpricedCalls, 'call')} with no price. Give prices under Settings.`,
    unbilledSummaries > 0 && `${unbilledText(unbilledSummaries)}, so their cost is left out.`,
    staleRuns > 0 &&
      `Left out: ${counted(staleRuns, 'run')} that could not be refreshed. See \`pleat doctor\`.`,
    pendingRuns > 0 && `Not simulated: ${counted(pendingRuns, 'run')}.`,
    remedies.length > 0 && SIMULATION_LIMIT,
    remedies.length > 0 && FACTS_MEANING,
  ].filter((note) => note !== false)
}
