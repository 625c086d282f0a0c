import type { ReactNode } from 'react'
import styles from './access.module.css'

/** The frame of a page that is seen before signing in. */
export function Door({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className={styles.door}>
      <img src="/icon.svg" alt="" width={28} height={28} />
      <h1>{title}</h1>
      {children}
    </div>
  )
}
