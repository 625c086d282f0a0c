import type { ReactNode } from 'react'
import styles from './settings.module.css'

/** What scrolls under the bar of a page of settings. */
export function Sections({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className={styles.scroller}>
      <div className={styles.page}>{children}</div>
    </div>
  )
}

interface Props {
  readonly title: string
  readonly about: ReactNode
  readonly action?: ReactNode
  readonly children?: ReactNode
}

export function Section({ title, about, action, children }: Props): ReactNode {
  return (
    <section aria-label={title} className={styles.section}>
      <header>
        <h2 className="spacer">{title}</h2>
        {action}
      </header>
      <p className="muted">{about}</p>
      {children}
    </section>
  )
}
