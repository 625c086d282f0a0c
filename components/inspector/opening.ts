import { preload } from 'react-dom'

/** The timeline waits for these procedures. Each travels alone, so its address is known in advance. */
export const OPENING_QUERIES: readonly string[] = ['runs.get', 'runs.windows', 'prices.forRun', 'exact.get']

export const partUrl = (id: string, part: 'skeleton' | 'labels'): string =>
  `/api/runs/${encodeURIComponent(id)}/${part}`

/** Names in the page's HTML all that the timeline waits for, so that it is fetched while the scripts load. */
export function preloadOpening(id: string, project: string): void {
  if (typeof window !== 'undefined') return
  const input = encodeURIComponent(JSON.stringify({ id }))
  for (const url of [
    partUrl(id, 'skeleton'),
    ...OPENING_QUERIES.map(
      (name) => `/api/trpc/${name}?project=${encodeURIComponent(project)}&input=${input}`,
    ),
  ])
    preload(url, { as: 'fetch', crossOrigin: 'anonymous' })
}
