import { clsx } from 'clsx'
import type { ComponentProps, ReactNode } from 'react'
import styles from './controls.module.css'
import { Anchor } from './link'

interface Look {
  readonly variant?: 'primary' | 'plain' | 'quiet' | 'danger'
  /** The key that does the same. */
  readonly hint?: string
}

const classOf = (variant: Look['variant'], className?: string): string =>
  clsx(styles.button, styles[variant ?? 'plain'], className)

/** Turns to a number field near the button whose text was refused, if there is one. */
function pointsAtRefusedNumber(button: HTMLElement): boolean {
  const around = button.closest('form, [role=form], [role=dialog], main')
  const field = around?.querySelector<HTMLInputElement>('[data-number] > input:invalid')
  field?.focus()
  return Boolean(field)
}

/** A primary one does not act while a number that was typed for it is refused. */
export function Button({
  onClick,
  variant,
  hint,
  className,
  children,
  ...rest
}: Look & ComponentProps<'button'>): ReactNode {
  return (
    <button
      type="button"
      className={classOf(variant, className)}
      onClick={(event) => {
        if (variant === 'primary' && pointsAtRefusedNumber(event.currentTarget)) event.preventDefault()
        else onClick?.(event)
      }}
      {...rest}
    >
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
    <Anchor className={classOf(variant, className)} {...rest}>
      {children}
      {hint && <kbd aria-hidden>{hint}</kbd>}
    </Anchor>
  )
}
