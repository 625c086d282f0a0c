import { useId, type KeyboardEvent, type ReactNode } from 'react'
import styles from './layout.module.css'
import { Menu, MenuItem } from './menu'

interface Props<T extends string> {
  readonly label: string
  readonly tabs: readonly {
    readonly id: T
    readonly title: string
    readonly count?: number | undefined
    /** It is a tab only while it is open, and otherwise stands in a menu after the tabs. */
    readonly tucked?: boolean
  }[]
  readonly tab: T
  readonly onTab: (tab: T) => void
  /** Shown at the right of the tabs. */
  readonly aside?: ReactNode
  readonly children: ReactNode
}

/** A region of a page with tabs. Its content scrolls by itself. */
export function Pane<T extends string>({
  label,
  tabs: all,
  tab,
  onTab,
  aside,
  children,
}: Props<T>): ReactNode {
  const tabs = all.filter((each) => !each.tucked || each.id === tab)
  const tucked = all.filter((each) => each.tucked)
  const id = useId()
  const move = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    const next = step && tabs.at((tabs.findIndex((other) => other.id === tab) + step) % tabs.length)
    if (!next) return
    onTab(next.id)
    document.getElementById(id + next.id)?.focus()
  }
  return (
    <section aria-label={label} className={styles.pane}>
      <div className={styles.paneBar}>
        <div role="tablist" aria-label={label} onKeyDown={move}>
          {tabs.map((each) => (
            <button
              key={each.id}
              id={id + each.id}
              type="button"
              role="tab"
              aria-selected={each.id === tab}
              tabIndex={each.id === tab ? 0 : -1}
              onClick={() => onTab(each.id)}
            >
              {each.title}
              {Boolean(each.count) && <span className={styles.count}>{each.count}</span>}
            </button>
          ))}
        </div>
        {tucked.length > 0 && (
          <Menu label="More" name={`More of ${label}`} variant="quiet">
            {tucked.map((each) => (
              <MenuItem key={each.id} onClick={() => onTab(each.id)}>
                {each.title}
              </MenuItem>
            ))}
          </Menu>
        )}
        {aside && <div className={styles.paneAside}>{aside}</div>}
      </div>
      <div role="tabpanel" aria-labelledby={id + tab} className={styles.paneBody}>
        {children}
      </div>
    </section>
  )
}

/** Where the pane stands, such as at which call: for its `aside`. */
export function PaneStatus({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <span role="status" aria-label={label} className={styles.paneStatus}>
      {children}
    </span>
  )
}

/** A page's first row: its title, then what it shows, then its actions with the main one last. */
export function PageBar({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <Toolbar>
      <h1 className={styles.pageTitle}>{title}</h1>
      {children}
    </Toolbar>
  )
}

/** A thin row of controls above some content. */
export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.toolbar}>{children}</div>
}
