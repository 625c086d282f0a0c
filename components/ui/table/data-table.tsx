import {
  functionalUpdate,
  useTable,
  type Header,
  type RowData,
  type RowSelectionState,
} from '@tanstack/react-table'
import { useMemo, useRef, type MouseEvent, type ReactNode } from 'react'
import { useRouter } from '../link'
import { definitionOf, features, type Features, type Sort, type TableColumn } from './column'
import styles from './table.module.css'
import { useRowKeys } from './use-row-keys'

const CHECK_WIDTH = 36
const LEAST_FREE_WIDTH = 200
const NOTHING: RowSelectionState = {}

interface Props<Row> {
  readonly label: string
  readonly columns: readonly TableColumn<Row>[]
  /** One page, sorted by the server. */
  readonly rows: readonly Row[]
  readonly rowId: (row: Row) => string
  readonly sort?: Sort | undefined
  readonly onSort?: (sort: Sort) => void
  /** Where a click on a row, or Enter, leads. Give one of its cells a link too. */
  readonly hrefOf: (row: Row) => string
  /** Adds a column of check boxes. `checked` holds row ids, from any page. */
  readonly selection?: {
    readonly checked: RowSelectionState
    readonly onChange: (checked: RowSelectionState) => void
    readonly nameOf: (row: Row) => string
  }
  /** A last row that stays in view, by the id of each cell's column. */
  readonly footer?: Readonly<Record<string, ReactNode>> | undefined
  /** True while these rows stand in for others that are loading. */
  readonly stale?: boolean
  /** Shown under the titles when there are no rows. */
  readonly empty?: ReactNode
}

function Title<Row extends RowData>({ header: { column } }: { header: Header<Features, Row> }): ReactNode {
  const { title, hint, numeric } = column.columnDef.meta ?? {}
  const sorted = column.getIsSorted()
  const direction = sorted ? (`${sorted}ending` as const) : undefined
  return (
    <th scope="col" title={hint} data-numeric={numeric} aria-sort={direction}>
      {column.getCanSort() ? (
        <button type="button" onClick={column.getToggleSortingHandler()}>
          {title}
          {sorted && <span aria-hidden>{sorted === 'asc' ? '↑' : '↓'}</span>}
        </button>
      ) : (
        title
      )}
    </th>
  )
}

/** A dense table that fills its parent and scrolls. j and k move through its rows, x checks one, Enter opens it. */
export function DataTable<Row extends RowData>(props: Props<Row>): ReactNode {
  const { label, columns, rows, rowId, sort, onSort, hrefOf, selection, footer, stale, empty } = props
  const router = useRouter()
  const body = useRef<HTMLTableSectionElement>(null)
  const sorting = useMemo(() => (sort ? [{ id: sort.id, desc: sort.descending }] : []), [sort])
  const checked = selection?.checked ?? NOTHING
  const table = useTable({
    features,
    columns: useMemo(() => columns.map(definitionOf), [columns]),
    data: rows,
    getRowId: rowId,
    state: { sorting, rowSelection: checked },
    manualSorting: true,
    enableMultiSort: false,
    enableSortingRemoval: false,
    onSortingChange: (update) => {
      const [next] = functionalUpdate(update, sorting)
      if (next) onSort?.({ id: next.id, descending: next.desc })
    },
    onRowSelectionChange: (update) => selection?.onChange(functionalUpdate(update, checked)),
  })
  const shown = table.getRowModel().rows
  const open = (row: Row | undefined): void => row && router.push(hrefOf(row))
  useRowKeys(label, body, {
    open: (index) => open(rows[index]),
    check: selection && ((index) => shown[index]?.toggleSelected()),
  })

  const onRowClick = (event: MouseEvent, row: Row): void => {
    const onControl = event.target instanceof Element && event.target.closest('a, button, label')
    if (onControl || getSelection()?.isCollapsed === false) return
    if (event.ctrlKey || event.metaKey) window.open(hrefOf(row))
    else open(row)
  }
  const minWidth = columns.reduce(
    (sum, { width }) => sum + (width ?? LEAST_FREE_WIDTH),
    selection ? CHECK_WIDTH : 0,
  )

  return (
    <div className={styles.scroller} role="region" aria-label={`${label} table`} tabIndex={0}>
      <table aria-label={label} aria-busy={stale} className={styles.table} style={{ minWidth }}>
        <colgroup>
          {selection && <col style={{ width: CHECK_WIDTH }} />}
          {columns.map(({ id, width }) => (
            <col key={id} style={{ width }} />
          ))}
        </colgroup>
        <thead>
          <tr>
            {selection && (
              <td className={styles.check}>
                <label>
                  <input
                    type="checkbox"
                    aria-label="Check all rows on this page"
                    checked={table.getIsAllPageRowsSelected()}
                    onChange={table.getToggleAllPageRowsSelectedHandler()}
                  />
                </label>
              </td>
            )}
            {table.getFlatHeaders().map((header) => (
              <Title key={header.id} header={header} />
            ))}
          </tr>
        </thead>
        <tbody ref={body}>
          {shown.map((row) => (
            <tr
              key={row.id}
              tabIndex={-1}
              data-checked={row.getIsSelected()}
              onClick={(event) => onRowClick(event, row.original)}
            >
              {selection && (
                <td className={styles.check}>
                  <label>
                    <input
                      type="checkbox"
                      aria-label={`Check ${selection.nameOf(row.original)}`}
                      checked={row.getIsSelected()}
                      onChange={row.getToggleSelectedHandler()}
                    />
                  </label>
                </td>
              )}
              {columns.map(({ id, numeric, cell }) => (
                <td key={id} data-numeric={numeric}>
                  {cell(row.original)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
        {footer && rows.length > 0 && (
          <tfoot>
            <tr>
              {selection && <td />}
              {columns.map(({ id, numeric }) => (
                <td key={id} data-numeric={numeric}>
                  {footer[id]}
                </td>
              ))}
            </tr>
          </tfoot>
        )}
      </table>
      {rows.length === 0 && empty}
    </div>
  )
}
