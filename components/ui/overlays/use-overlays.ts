import { useSyncExternalStore } from 'react'
import type * as Overlays from './overlays'

let overlays: typeof Overlays | undefined

function load(onLoad: () => void): () => void {
  void import('./overlays').then((loaded) => {
    overlays = loaded
    onLoad()
  })
  return () => undefined
}

/**
 * Menus and dialogs, which are fetched once the page has first been drawn, and are undefined until then.
 * `React.lazy` would suspend at the first opening even after that, and lose the keys that are typed meanwhile.
 */
export const useOverlays = (): typeof Overlays | undefined =>
  useSyncExternalStore(
    load,
    () => overlays,
    () => undefined,
  )
