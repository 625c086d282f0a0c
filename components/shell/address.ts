// Keeps nuqs, which writes a page's state to the address a moment late, and Next's router from undoing each other.

interface Navigation {
  readonly from: string
  readonly to: string
  readonly how: 'push' | 'replace'
}

let navigation: Navigation | undefined
/** True from the end of a write until the next navigation. */
let held = false

export function noteNavigation(url: string, how: Navigation['how'] | 'traverse'): void {
  const [from, to] = [location.href, new URL(url, location.href).href]
  navigation = how === 'traverse' || to === from ? undefined : { from, to, how }
  held = false
}

/** A write cancels a navigation that is under way, so that one is started again after it. */
export function beforeWrite(router: Readonly<Record<Navigation['how'], (url: string) => void>>): void {
  const cancelled = navigation?.from === location.href ? navigation : undefined
  navigation = undefined
  held = false
  queueMicrotask(() => {
    held = true
    if (cancelled) router[cancelled.how](cancelled.to)
  })
}

/** Next writes the address again when it has rendered it. After a slow render that would put an older state back. */
export function holdNewestWrite(history: Pick<History, 'replaceState'>): void {
  const replace = history.replaceState.bind(history)
  history.replaceState = (state: unknown, unused, url) => {
    const echo = held && new URL(url ?? '', location.href).pathname === location.pathname
    replace(state, unused, echo ? location.href : url)
  }
}
