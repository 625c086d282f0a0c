// Keeps nuqs, which writes a page's state to the address a moment late, and Next's router from undoing each other.

interface Navigation {
  readonly from: string
  readonly to: string
  readonly how: 'push' | 'replace'
}

/** The newest navigation or the newest write, whichever came last. */
let navigation: Navigation | undefined
let written: URLSearchParams | undefined

export function noteNavigation(url: string, how: Navigation['how'] | 'traverse'): void {
  const [from, to] = [location.href, new URL(url, location.href).href]
  navigation = how === 'traverse' || to === from ? undefined : { from, to, how }
  written = undefined
}

/** A write starts from the address bar, where a slow render may have put an older write back. */
function rebased(search: URLSearchParams, newest: URLSearchParams): URLSearchParams {
  const shown = new URLSearchParams(location.search)
  const result = new URLSearchParams(newest)
  for (const key of new Set([...search.keys(), ...shown.keys()])) {
    const [first, ...rest] = search.getAll(key)
    if (JSON.stringify(search.getAll(key)) === JSON.stringify(shown.getAll(key))) continue
    if (first === undefined) result.delete(key)
    else result.set(key, first)
    for (const value of rest) result.append(key, value)
  }
  return result
}

/** Gives what to write. A write cancels a navigation that is under way, so that one is started again after it. */
export function beforeWrite(
  search: URLSearchParams,
  router: Readonly<Record<Navigation['how'], (url: string) => void>>,
): URLSearchParams {
  const cancelled = navigation?.from === location.href ? navigation : undefined
  if (cancelled) queueMicrotask(() => router[cancelled.how](cancelled.to))
  navigation = undefined
  written = written ? rebased(search, written) : search
  return written
}
