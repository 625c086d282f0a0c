'use client'

import { useId, useState, type ReactNode } from 'react'
import { Button } from './button'
import { Anchor, Link } from './link'
import { useOverlays } from './overlays/use-overlays'

interface Props {
  readonly label: ReactNode
  /** Names the button, where its label alone does not. */
  readonly name?: string
  readonly variant?: 'plain' | 'quiet'
  /** Mounted only while it is open. */
  readonly children: ReactNode
}

function Dropdown({
  holds,
  label,
  name,
  variant,
  children,
}: Props & { holds: 'menu' | 'dialog' }): ReactNode {
  const id = useId()
  const overlays = useOverlays()
  const [button, setButton] = useState<HTMLElement>()
  const Popup = holds === 'menu' ? overlays?.MenuPopup : overlays?.PanelPopup
  return (
    <>
      <Button
        id={id}
        variant={variant}
        aria-label={name}
        aria-haspopup={holds}
        aria-expanded={button !== undefined}
        onClick={({ currentTarget }) => setButton(button ? undefined : currentTarget)}
        onKeyDown={(event) => {
          if (event.key !== 'ArrowDown') return
          event.preventDefault()
          setButton(event.currentTarget)
        }}
      >
        {label}
        <svg width="8" height="5" viewBox="0 0 8 5" aria-hidden>
          <path d="M0 0h8L4 5z" fill="currentColor" />
        </svg>
      </Button>
      {button && Popup && (
        <Popup button={button} onClose={() => setButton(undefined)}>
          {children}
        </Popup>
      )}
    </>
  )
}

/** A button that opens a list of `MenuItem`s. Arrow keys move among them, and choosing one closes it. */
export const Menu = (props: Props): ReactNode => <Dropdown holds="menu" {...props} />

/** A button that opens a small panel of fields, which stays open while they are used. */
export const Popover = (props: Props): ReactNode => <Dropdown holds="dialog" {...props} />

type ItemProps = {
  /** For one of several values: whether it is the chosen one. */
  readonly checked?: boolean
  readonly children: ReactNode
} & ({ readonly href: string } | { readonly onClick: () => void })

/** An `href` under /api/ is a download, and any other is a page. */
export function MenuItem(props: ItemProps): ReactNode {
  const overlays = useOverlays()
  if (!overlays) return null
  if (!('href' in props)) return <overlays.Item {...props} />
  const { href, ...rest } = props
  const link = href.startsWith('/api/') ? <Anchor href={href} /> : <Link href={href} prefetch={false} />
  return <overlays.Item render={link} {...rest} />
}

/** Text in a menu, which is read out as its description. */
export function MenuNote({ children }: { children: ReactNode }): ReactNode {
  const overlays = useOverlays()
  return overlays && <overlays.Note>{children}</overlays.Note>
}
