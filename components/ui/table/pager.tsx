import type { ReactNode } from 'react'
import { counted, whole } from '@/server/common/figures'
import { Button } from '../button'
import { useCommands } from '../commands'
import styles from './table.module.css'

interface Props {
  /** Counts from 0. */
  readonly page: number
  readonly pageSize: number
  readonly total: number
  /** What a row is, such as `run`. */
  readonly noun: string
  readonly onPage: (page: number) => void
  /** Shown at the far right. */
  readonly end?: ReactNode
  /** Shown after the count. */
  readonly children?: ReactNode
}

/** The bar under a table. [ and ] turn its pages. */
export function Pager({ page, pageSize, total, noun, onPage, end, children }: Props): ReactNode {
  const last = Math.max(0, Math.ceil(total / pageSize) - 1)
  const previous = (): unknown => page > 0 && onPage(Math.min(page - 1, last))
  const next = (): unknown => page < last && onPage(page + 1)
  useCommands('Pages', [
    { title: 'Previous page', keys: '[', run: previous },
    { title: 'Next page', keys: ']', run: next },
  ])
  const range = `${whole(page * pageSize + 1)}–${whole(Math.min(total, (page + 1) * pageSize))} of `
  return (
    <div className={styles.pager}>
      <span role="status">
        {last > 0 && page <= last && range}
        {counted(total, noun)}
      </span>
      {children}
      <span className="spacer" />
      {(last > 0 || page > 0) && (
        <>
          <Button variant="quiet" hint="[" disabled={page === 0} onClick={previous}>
            Previous
          </Button>
          <Button variant="quiet" hint="]" disabled={page >= last} onClick={next}>
            Next
          </Button>
        </>
      )}
      {end}
    </div>
  )
}
