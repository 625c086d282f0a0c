import { sort } from 'd3-array'
import type { ReactNode } from 'react'
import { Badge } from '@/components/ui/badge'
import { Link } from '@/components/ui/link'
import { dollars, percent, UNKNOWN, whole } from '@/server/common/figures'
import { strategyLooks } from '@/server/compare/shared/charts/front'
import { lookAt, OWN_OPS_LOOK } from '@/server/compare/shared/charts/look'
import { paretoFront } from '@/server/compare/shared/pareto'
import { SAVING_NOTE, savingOf } from '@/server/compare/shared/recommendation'
import type { SweepPoint } from '@/server/compare/shared/sweep'
import type { TableColumn } from '../../ui/table/column'
import { DataTable } from '../../ui/table/data-table'
import { Pager } from '../../ui/table/pager'
import { Glyph } from '../chart'
import styles from '../compare.module.css'
import { useChoices } from '../params'
import { PAGE_SIZE } from '../plain-table'

const estimated = (value: number | null): string => whole(value, 'estimated')

const FIGURES = [
  ['cost', 'Cost', 92, (value: number | null) => dollars(value, 'estimated')],
  ['peakTokens', 'Peak context', 100, estimated],
  ['maxTokens', 'Largest prompt', 112, estimated],
  ['peakKvTokens', 'Peak KV', 84, estimated],
  ['hitRate', 'Cache hits', 88, (value: number | null) => percent(value, 'estimated')],
  ['factsAtRisk', 'Facts at risk', 96, (value: number | null) => value?.toFixed(1) ?? UNKNOWN],
  ['overflowingRuns', 'Runs over', 88, whole],
] as const

interface Props {
  readonly points: readonly SweepPoint[]
  readonly ownOps: SweepPoint | undefined
  readonly best: SweepPoint | undefined
  readonly hrefOf: (point: SweepPoint) => string
}

/** The sweep's numbers. In the URL, a sort that descends starts with a minus. */
export function PointTable({ points, ownOps, best, hrefOf }: Props): ReactNode {
  const [choices, set] = useChoices()
  const descending = choices.sort.startsWith('-')
  const [key] = FIGURES.find(([id]) => id === choices.sort.replace('-', '')) ?? FIGURES[0]
  const rows = sort(ownOps ? [ownOps, ...points] : points, (point) =>
    point[key] === null ? null : point[key] * (descending ? -1 : 1),
  )
  const front = paretoFront(points, choices.against)
  const looks = strategyLooks(points)
  const page = Math.min(choices.page, Math.ceil(rows.length / PAGE_SIZE) - 1)
  const name = (point: SweepPoint): ReactNode => (
    <span className={styles.armName}>
      <Glyph
        look={point === ownOps ? OWN_OPS_LOOK : (looks.get(point.setting.strategy) ?? lookAt(0))}
        hollow={!front.includes(point)}
      />
      <Link href={hrefOf(point)} prefetch={false} className="truncate" title={point.label}>
        {point.label}
      </Link>
      {front.includes(point) && <Badge>front</Badge>}
      {point === best && <Badge tone="success">best</Badge>}
    </span>
  )
  const columns: TableColumn<SweepPoint>[] = [
    { id: 'setting', title: 'Setting', cell: name },
    ...FIGURES.map(([id, title, width, format]): TableColumn<SweepPoint> => ({
      id,
      title,
      width,
      numeric: true,
      sortFirst: id === 'hitRate' ? 'descending' : 'ascending',
      cell: (point) =>
        id === 'overflowingRuns' && point[id] > 0 ? (
          <span className={styles.over}>
            <span aria-hidden>▲</span> {format(point[id])}
          </span>
        ) : (
          format(point[id])
        ),
    })),
    {
      id: 'saving',
      title: 'Saving',
      hint: SAVING_NOTE,
      width: 76,
      numeric: true,
      cell: (point) => percent(point === ownOps ? null : savingOf(point.cost, ownOps?.cost)?.share),
    },
  ]
  return (
    <>
      <DataTable
        label="Settings"
        columns={columns}
        rows={rows.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)}
        rowId={({ label }) => label}
        hrefOf={hrefOf}
        sort={{ id: key, descending }}
        onSort={(next) => set({ sort: (next.descending ? '-' : '') + next.id, page: null })}
      />
      {rows.length > PAGE_SIZE && (
        <Pager
          page={page}
          pageSize={PAGE_SIZE}
          total={rows.length}
          noun="setting"
          onPage={(next) => set({ page: next })}
        />
      )}
    </>
  )
}
