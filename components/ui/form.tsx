import type { ReactNode } from 'react'
import styles from './controls.module.css'

/** The fields of a dialog, one under another. A button among them goes to the right. */
export function Form({
  onSubmit,
  children,
}: {
  onSubmit: (data: FormData) => void
  children: ReactNode
}): ReactNode {
  return (
    <form
      className={styles.form}
      onSubmit={(event) => {
        event.preventDefault()
        onSubmit(new FormData(event.currentTarget))
      }}
    >
      {children}
    </form>
  )
}
