import type { ReactNode } from 'react'
import settings from '@/components/settings/settings.module.css'
import styles from './access.module.css'

interface Props {
  readonly title: string
  readonly about: ReactNode
  readonly action?: ReactNode
  readonly children?: ReactNode
}

export function Section({ title, about, action, children }: Props): ReactNode {
  return (
    <section aria-label={title} className={settings.section}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      <p className="muted">{about}</p>
      {children}
    </section>
  )
}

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
