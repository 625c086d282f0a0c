import type { ReactNode } from 'react'
import type { DialogProps } from './overlays/overlays'
import { useOverlays } from './overlays/use-overlays'

/** A modal dialog that is open for as long as it is mounted. Its first field has the focus. */
export function Dialog(props: DialogProps): ReactNode {
  const overlays = useOverlays()
  return overlays ? <overlays.Modal {...props} /> : <span hidden data-overlay />
}
