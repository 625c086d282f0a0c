import type { ReactNode } from 'react'
import { Popover } from '@/components/ui/menu'
import styles from './filters.module.css'

export const toggled = (values: readonly string[], value: string): string[] =>
  values.includes(value) ? values.filter((other) => other !== value) : [...values, value]

interface Labelled {
  readonly title: string
  readonly chosen: string | undefined
}

export const FilterLabel = ({ title, chosen }: Labelled): ReactNode => (
  <>
    {title} {chosen !== undefined && <span className={styles.chosen}>{chosen}</span>}
  </>
)

/** A panel whose button says what is chosen in it. */
export function FilterMenu({ children, ...label }: Labelled & { children: ReactNode }): ReactNode {
  return (
    <Popover label={<FilterLabel {...label} />} variant="quiet">
      {children}
    </Popover>
  )
}

export function Choice({
  title,
  aside,
  checked,
  onChange,
}: {
  title: string
  aside?: string | undefined
  checked: boolean
  onChange: () => void
}): ReactNode {
  return (
    <label className={styles.choice}>
      <input type="checkbox" checked={checked} onChange={onChange} />
      <span className="truncate spacer">{title}</span>{' '}
      {aside && <span className="muted number">{aside}</span>}
    </label>
  )
}
