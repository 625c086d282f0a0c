import type { ReactNode } from 'react'
import settings from '@/components/settings/settings.module.css'
import styles from './access.module.css'

/** Its rows end with a cell of buttons. */
export function Table({ columns, children }: { columns: readonly string[]; children: ReactNode }): ReactNode {
  return (
    <table className={`${settings.table} ${styles.table}`}>
      <thead>
        <tr>
          {columns.map((title) => (
            <th key={title}>{title}</th>
          ))}
          <th>
            <span className="visually-hidden">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  )
}
