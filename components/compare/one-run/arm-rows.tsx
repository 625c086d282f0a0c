import type { ReactNode } from 'react'
import type { Column } from '@/components/table/column'
import { Badge } from '@/components/ui/badge'
import { OPTIMUM_LOOK } from '@/server/engine/timeline/compare/look'
import { Glyph } from '../chart'
import styles from '../compare.module.css'
import type { Comparison } from './comparison'
import type { ReadySide } from './sides'

/** An arm, or the optimum, which has no letter. */
export type ArmRow = Pick<ReadySide, 'letter' | 'title' | 'look' | 'arm' | 'labels'>

export function rowsOf({ ready, best, labels, base }: Comparison): ArmRow[] {
  const optimum = best && {
    letter: '',
    title: 'hindsight optimum',
    look: OPTIMUM_LOOK,
    arm: best.arm,
    labels: labels.get(base.id),
  }
  return optimum ? [...ready, optimum] : [...ready]
}

export function ArmName({
  row: { letter, title, look },
}: {
  row: Pick<ArmRow, 'letter' | 'title' | 'look'>
}): ReactNode {
  return (
    <span className={styles.armName} title={title}>
      <Glyph look={look} />
      {letter && <strong>{letter}</strong>}
      <span className="truncate">{title}</span>
    </span>
  )
}

export const ARM_COLUMN: Column<ArmRow> = {
  id: 'arm',
  title: 'arm',
  cell: (row) => (
    <span className={styles.armName}>
      <ArmName row={row} />
      {row.arm.simulation?.summaries.some(({ written }) => !written) && (
        <span className={styles.yielding} title="Its summaries are placeholders">
          <Badge tone="warning">placeholders</Badge>
        </span>
      )}
    </span>
  ),
}
