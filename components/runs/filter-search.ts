/** The parameters of an address that arrange the table, or report an import, and pick no runs. */
const ARRANGING = ['sort', 'desc', 'group', 'groupSort', 'groupDesc', 'columns', 'page', 'deleted', 'import']

/** The filter in the query of the table or the overview, with its `?`, or nothing. */
export function filterSearch(query: URLSearchParams): string {
  const kept = new URLSearchParams([...query].filter(([name]) => !ARRANGING.includes(name)))
  return kept.size > 0 ? `?${kept}` : ''
}
