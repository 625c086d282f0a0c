import { clsx } from 'clsx'
import type { ComponentProps, ReactNode } from 'react'
import styles from './controls.module.css'

interface Look {
  readonly variant?: 'primary' | 'plain' | 'quiet' | 'danger'
  /** The key that does the same. */
  readonly hint?: string
}

const classOf = (variant: Look['variant'], className?: string): string =>
  clsx(styles.button, styles[variant ?? 'plain'], className)

export function Button({
  variant,
  hint,
  className,
  children,
  ...rest
}: Look & ComponentProps<'button'>): ReactNode {
  return (
    <button type="button" className={classOf(variant, className)} {...rest}>
      {children}
      {hint && <kbd aria-hidden>{hint}</kbd>}
    </button>
  )
}

export function LinkButton({
  variant,
  hint,
  className,
  children,
  ...rest
}: Look & ComponentProps<'a'>): ReactNode {
  return (
    <a className={classOf(variant, className)} {...rest}>
      {children}
      {hint && <kbd aria-hidden>{hint}</kbd>}
    </a>
  )
}
