import type { TableRow } from '@/server/runs/table'

/** A search result opens at its message, with the words marked. */
export function hrefOf({ id, hit }: TableRow): string {
  return hit ? `/runs/${id}?${new URLSearchParams({ item: String(hit.first), q: hit.match })}` : `/runs/${id}`
}
