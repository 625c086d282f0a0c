import type { ReactNode } from 'react'
import styles from './controls.module.css'

/** Fields side by side, in equal columns. */
export function FieldRow({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.fieldRow}>{children}</div>
}

/** A label above its control. */
export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className={styles.field}>
      <span>{label}</span>
      {children}
    </label>
  )
}
