import { defaultRangeExtractor, useVirtualizer, type Range } from '@tanstack/react-virtual'
import { memo, useCallback, useLayoutEffect, useRef, type ReactNode } from 'react'
import styles from './layout.module.css'

interface Props<T> {
  readonly label: string
  readonly items: readonly T[]
  /** The usual height of a row. Each is measured once it is drawn. */
  readonly estimate: number
  /** The index of a row to bring into view whenever it changes. Below 0 for none. */
  readonly follow?: number
  /** How many rows to show above it. */
  readonly lead?: number
  /** Keep it and `items` stable between renders: a change lays every row out again. */
  readonly keyOf?: (item: T) => string | number
  readonly children: (item: T, index: number) => ReactNode
}

type RowProps<T> = { readonly item: T; readonly index: number; readonly draw: Props<T>['children'] }

/** Scrolling and measuring render the list again, and leave the rows that stay as they are. */
const Row = memo(<T,>({ item, index, draw }: RowProps<T>): ReactNode => draw(item, index)) as <T>(
  props: RowProps<T>,
) => ReactNode

/** A scrolling list that keeps only the rows near the screen in the DOM. */
export function VirtualList<T>({
  label,
  items,
  estimate,
  follow = -1,
  lead = 1,
  keyOf,
  children,
}: Props<T>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null)
  const getItemKey = useCallback(
    (index: number) => (keyOf && index < items.length ? keyOf(items[index] as T) : index),
    [items, keyOf],
  )
  const followed = useRef(-1)
  // When the list is about to jump, the rows that it leaves are not worth laying out once more.
  const rangeExtractor = (range: Range): number[] => {
    const isFar = follow < range.startIndex - range.overscan || follow > range.endIndex + range.overscan
    if (follow < 0 || follow === followed.current || !isFar) return defaultRangeExtractor(range)
    const length = range.endIndex - range.startIndex
    const startIndex = Math.max(0, Math.min(follow - lead, range.count - 1 - length))
    return defaultRangeExtractor({ ...range, startIndex, endIndex: startIndex + length })
  }
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => estimate,
    getItemKey,
    rangeExtractor,
    overscan: 4,
    useFlushSync: false,
  })

  useLayoutEffect(() => {
    const element = scroller.current
    const top = follow < 0 ? undefined : list.measurementsCache[follow]?.start
    followed.current = follow
    if (!element || top === undefined) return
    // A row stays where it is if its start is in the upper part of the screen; else it goes near the top.
    const seen = top >= element.scrollTop && top <= element.scrollTop + element.clientHeight * 0.7
    if (!seen && !element.contains(document.activeElement?.closest(`[data-index="${follow}"]`) ?? null)) {
      list.scrollToIndex(Math.max(0, follow - lead), { align: 'start' })
      // The browser's own event comes after the frame, which would show no rows.
      element.dispatchEvent(new Event('scroll'))
    }
  }, [follow, lead, list])

  return (
    <div ref={scroller} role="group" aria-label={label} tabIndex={0} className={styles.scroller}>
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ key, index, start }) => (
          <div
            key={key}
            ref={list.measureElement}
            data-index={index}
            style={{ transform: `translateY(${start}px)` }}
          >
            <Row item={items[index] as T} index={index} draw={children} />
          </div>
        ))}
      </div>
    </div>
  )
}
