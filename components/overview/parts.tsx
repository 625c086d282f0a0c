import { useId, type ReactNode } from 'react'
import { percent } from '@/server/common/figures'
import type { ShownFigure } from '@/server/usage/shared/shown-figure'
import styles from './overview.module.css'
import { useOpenFigure } from './params'

export function Section({
  title,
  aside,
  children,
}: {
  title: string
  aside?: ReactNode
  children: ReactNode
}): ReactNode {
  const id = useId()
  return (
    <section aria-labelledby={id} className={styles.section}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  )
}

/** Opens the runs and calls behind a number. With `row`, a click anywhere else in its table's row does so too. */
export function Opens({
  figure,
  row,
  title,
  children,
}: {
  figure: ShownFigure
  row?: boolean
  title?: string | undefined
  children: ReactNode
}): ReactNode {
  const [, open] = useOpenFigure()
  return (
    <button
      type="button"
      className={row ? styles.opensRow : styles.opens}
      title={title}
      onClick={() => open(figure)}
    >
      {children}
    </button>
  )
}

/** A long path loses its start, since its end tells most. */
export function PathText({ path }: { path: string }): ReactNode {
  const cut = Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1
  return (
    <span className={styles.path}>
      <bdi>
        <span className="muted">{path.slice(0, cut)}</span>
        {path.slice(cut)}
      </bdi>
    </span>
  )
}

/** A small share is not shown as none. */
export const shareText = (share: number, digits = share < 0.0095 ? 1 : 0): string =>
  share === 0 ? '0%' : share < 0.0005 ? '<0.1%' : percent(share, undefined, digits)
