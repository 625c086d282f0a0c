import type { DatasetRow } from '@/server/curriculum/datasets'
import type { BuildSummary, Stage } from '@/server/curriculum/summary'
import { SPLITS } from '@/server/engine/curriculum/example'
import { FILTERS } from '@/server/engine/curriculum/filters'
import { counted, UNKNOWN, whole } from '@/server/engine/figures'
import { formatTable } from './output'

export type ExplainedStage = Stage & { readonly firstReason: string }

export function funnelText({ selected }: BuildSummary, stages: readonly ExplainedStage[]): string {
  const start = `${whole(selected.logs)} runs and branches: ${counted(selected.examples, 'example')}, ${counted(selected.turns, 'turn')}.`
  const table = formatTable<ExplainedStage>(
    [
      { title: 'filter', cell: ({ filter }) => filter },
      { title: 'turns masked', cell: ({ turns }) => whole(turns), align: 'right' },
      { title: 'examples dropped', cell: ({ examples }) => whole(examples), align: 'right' },
      { title: 'the first reason', cell: ({ firstReason }) => firstReason },
    ],
    stages,
  )
  return stages.length > 0 ? `${start}\n\n${table}\n` : start
}

export const splitsText = ({ splits }: BuildSummary): string =>
  SPLITS.map((split) => {
    const { examples, rows, tasks } = splits[split]
    return `${split}: ${counted(examples, 'example')} in ${counted(rows, 'row')}, from ${counted(tasks, 'task')}`
  }).join('\n')

export function whyEmpty({ kind, selected }: BuildSummary, stages: readonly ExplainedStage[]): string {
  if (selected.logs === 0) return 'No stored run matches the recipe. Import some with `pleat import`.'
  const worst = stages.toSorted((a, b) => b.examples - a.examples)[0]
  if (!worst)
    return kind === 'preference'
      ? 'No branch has a refinement or an A/B grade.'
      : 'The runs have no reply of a model.'
  const hint = FILTERS[worst.filter].optional
    ? ` To turn it off, add --set filters.${worst.filter}=false.`
    : ''
  return `The filter ${worst.filter} dropped ${whole(worst.examples)} of ${whole(selected.examples)}. Its first reason: ${worst.firstReason}${hint}`
}

export const datasetsText = (rows: readonly DatasetRow[]): string =>
  formatTable<DatasetRow>(
    [
      { title: 'id', cell: ({ id }) => id },
      { title: 'name', cell: ({ name }) => name },
      { title: 'method', cell: ({ method }) => method },
      { title: 'format', cell: ({ format }) => format },
      { title: 'builds', cell: ({ builds }) => whole(builds), align: 'right' },
      {
        title: 'examples',
        cell: ({ latest }) => (latest ? whole(latest.kept.examples) : UNKNOWN),
        align: 'right',
      },
    ],
    rows,
  )
