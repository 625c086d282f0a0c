// All that Pleat takes from Ariakit, which places, focuses and dismisses whatever opens over a page.
// Reach it through `useOverlays`. While an element with `data-overlay` is open, the page's own keys do nothing.
import * as Ariakit from '@ariakit/react'
import { useLayoutEffect, useRef, type ReactElement, type ReactNode } from 'react'
import { Button } from '../button'
import styles from './overlays.module.css'

export interface PopupProps {
  /** The button that opened it, which has an id. */
  readonly button: HTMLElement
  readonly onClose: () => void
  readonly children: ReactNode
}

const PLACED = {
  portal: true,
  preserveTabOrder: false,
  gutter: 4,
  overflowPadding: 8,
  fitViewport: true,
  'data-overlay': '',
} as const

/** Towards the middle of the window. Ariakit flips it where there is no room. */
const placementAt = (button: HTMLElement): 'bottom-start' | 'bottom-end' =>
  button.getBoundingClientRect().left < innerWidth / 2 ? 'bottom-start' : 'bottom-end'

/** The caller closes it by unmounting it. */
const closedBy =
  (onClose: () => void) =>
  (event: Event): void => {
    event.preventDefault()
    onClose()
  }

export function MenuPopup({ button, onClose, children }: PopupProps): ReactNode {
  const store = Ariakit.useMenuStore({ open: true, placement: placementAt(button), focusLoop: true })
  useLayoutEffect(() => {
    store.setDisclosureElement(button)
    store.setAnchorElement(button)
    store.setAutoFocusOnShow(true)
    store.setInitialFocus(button.matches(':focus-visible') ? 'first' : 'container')
  }, [store, button])
  return (
    <Ariakit.Menu
      {...PLACED}
      store={store}
      aria-labelledby={button.id}
      className={styles.popup}
      onClose={closedBy(onClose)}
    >
      {children}
    </Ariakit.Menu>
  )
}

interface ItemProps {
  /** In place of a plain row: a link. */
  readonly render?: ReactElement | undefined
  readonly checked?: boolean | undefined
  readonly onClick?: (() => void) | undefined
  readonly children: ReactNode
}

export function Item({ render, checked, onClick, children }: ItemProps): ReactNode {
  const store = Ariakit.useMenuContext()
  const choose = (): void => {
    // A dialog that the item opens hands the focus back to what had it, and the item will be gone.
    store?.getState().disclosureElement?.focus()
    onClick?.()
  }
  return (
    <Ariakit.MenuItem
      {...(render && { render })}
      {...(checked !== undefined && { role: 'menuitemradio', 'aria-checked': checked })}
      className={styles.item}
      onClick={choose}
    >
      {children}
      {checked && <span aria-hidden>✓</span>}
    </Ariakit.MenuItem>
  )
}

export function Note({ children }: { children: ReactNode }): ReactNode {
  return (
    <Ariakit.MenuDescription render={<div />} className={styles.note}>
      {children}
    </Ariakit.MenuDescription>
  )
}

export function PanelPopup({ button, onClose, children }: PopupProps): ReactNode {
  const store = Ariakit.usePopoverStore({ open: true, placement: placementAt(button) })
  useLayoutEffect(() => {
    store.setDisclosureElement(button)
    store.setAnchorElement(button)
  }, [store, button])
  return (
    <Ariakit.Popover
      {...PLACED}
      store={store}
      aria-labelledby={button.id}
      className={styles.popup}
      onClose={closedBy(onClose)}
    >
      {children}
    </Ariakit.Popover>
  )
}

export interface DialogProps {
  /** Without a title there is no frame, and `label` names the dialog. */
  readonly title?: string
  readonly label?: string
  readonly width?: number
  readonly onClose: () => void
  readonly children: ReactNode
}

const FIELDS = ':is(input:not([type=checkbox], [type=radio]), textarea):enabled'

export function Modal({ title, label, width = 560, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDivElement>(null)
  const firstFocus = {
    get current(): HTMLElement | null {
      return dialog.current?.querySelector(':focus') ?? dialog.current?.querySelector(FIELDS) ?? null
    },
  }
  return (
    <Ariakit.Dialog
      ref={dialog}
      open
      data-overlay=""
      aria-label={label}
      className={styles.dialog}
      style={{ width }}
      backdrop={<div className={styles.backdrop} />}
      initialFocus={firstFocus}
      // The second press of a double click lands outside a dialog that the first has opened or made smaller.
      hideOnInteractOutside={(event) => event instanceof MouseEvent && event.detail < 2}
      onClose={closedBy(onClose)}
    >
      {title === undefined ? (
        children
      ) : (
        <>
          <div className={styles.dialogTitle}>
            <Ariakit.DialogHeading render={<h2 />} className="truncate">
              {title}
            </Ariakit.DialogHeading>
            <Ariakit.DialogDismiss render={<Button variant="quiet" hint="Esc" />}>
              Close
            </Ariakit.DialogDismiss>
          </div>
          <div className={styles.dialogBody} tabIndex={0}>
            {children}
          </div>
        </>
      )}
    </Ariakit.Dialog>
  )
}

interface PickerProps {
  readonly label: string
  readonly search: string
  readonly onSearch: (search: string) => void
  /** Those that match the search. */
  readonly groups: readonly {
    readonly name: string
    readonly choices: readonly { readonly title: string; readonly hint?: string; readonly run: () => void }[]
  }[]
}

/** A search field over a list. Enter takes the choice that is marked, which typing makes the first. */
export function Picker({ label, search, onSearch, groups }: PickerProps): ReactNode {
  return (
    <Ariakit.ComboboxProvider open value={search} setValue={onSearch} includesBaseElement={false}>
      <Ariakit.Combobox
        autoSelect="always"
        aria-label={label}
        placeholder={label}
        className={styles.search}
      />
      <Ariakit.ComboboxList aria-label="Matches" className={styles.choices}>
        {groups.map(({ name, choices }, index) => (
          <Ariakit.ComboboxGroup key={`${index} ${name}`}>
            <Ariakit.ComboboxGroupLabel className={styles.group}>{name}</Ariakit.ComboboxGroupLabel>
            {choices.map(({ title, hint, run }) => (
              <Ariakit.ComboboxItem key={title} focusOnHover className={styles.item} onClick={run}>
                <span className="truncate spacer">{title}</span> {hint && <kbd>{hint}</kbd>}
              </Ariakit.ComboboxItem>
            ))}
          </Ariakit.ComboboxGroup>
        ))}
      </Ariakit.ComboboxList>
    </Ariakit.ComboboxProvider>
  )
}
