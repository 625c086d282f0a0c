import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { NumberInput } from '@/components/ui/number-input'
import { Empty } from '@/components/ui/states'
import { counted, whole } from '@/server/common/figures'
import type { Selection } from '@/server/runs/selection'
import { LONGEST_QUERY, NONE, type RunFilter } from '@/server/runs/shared/run-query'
import styles from './compare.module.css'
import { useChoices, type CompareParams, type CompareParamsPatch } from './params'

const FACETS = ['model', 'tag', 'format'] as const
const PAUSE_MS = 250

/** What hangs on the set, and may not fit another. */
const RESET = { baseline: null, flips: null, page: null } satisfies CompareParamsPatch

function filterOf({ ids, q, least, ...choices }: CompareParams): RunFilter {
  const facets = FACETS.flatMap((facet) => (choices[facet] === null ? [] : [[facet, [choices[facet]]]]))
  return {
    ...(ids && { ids }),
    ...(q?.trim() && { q }),
    ...(least && { modelCalls: { min: least } }),
    ...Object.fromEntries(facets),
  }
}

const isAll = (filter: RunFilter): boolean => Object.keys(filter).length === 0

/** The input of a query on the table of runs. */
export const runSetOf = (choices: CompareParams): { project: string | undefined; filter: RunFilter } => ({
  project: choices.project ?? undefined,
  filter: filterOf(choices),
})

/** The input of a comparison or a sweep. A list of ids alone is taken as it is, so it may name branches. */
export function selectionOf(choices: CompareParams): Selection & { project: string | undefined } {
  const { project, filter } = runSetOf(choices)
  const { ids, ...rest } = filter
  return ids && isAll(rest) ? { project, ids } : { project, filter }
}

function FacetSelect({ facet }: { facet: (typeof FACETS)[number] }): ReactNode {
  const [choices, set] = useChoices()
  const groups =
    useQuery(
      useTRPC().table.groups.queryOptions({
        project: choices.project ?? undefined,
        by: facet,
        pageSize: 200,
      }),
    ).data?.rows ?? []
  const chosen = choices[facet]
  const values = new Set([...groups.map(({ key }) => key ?? NONE), ...(chosen === null ? [] : [chosen])])
  return (
    <select
      aria-label={`Only one ${facet}`}
      className={styles.facet}
      value={chosen ?? ''}
      onChange={({ target }) => set({ ...RESET, [facet]: target.value || null })}
    >
      <option value="">All {facet}s</option>
      {[...values].map((value) => (
        <option key={value} value={value}>
          {value}
        </option>
      ))}
    </select>
  )
}

export function useRunCount(): number | undefined {
  const input = { ...runSetOf(useChoices()[0]), pageSize: 1 }
  return useQuery(useTRPC().table.page.queryOptions(input, { placeholderData: keepPreviousData })).data?.total
}

/** Narrows the set of runs. Words are looked for once the typing pauses. */
export function RunSetBar(): ReactNode {
  const [choices, set] = useChoices()
  const total = useRunCount()
  const [typed, setTyped] = useState<string>()
  const search = useEffectEvent((q: string) => {
    set({ ...RESET, q: q || null })
    setTyped(undefined)
  })
  useEffect(() => {
    const timer = typed === undefined ? undefined : setTimeout(() => search(typed), PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return (
    <div role="search" aria-label="Runs" className={styles.setBar}>
      <input
        type="search"
        aria-label="Find runs"
        placeholder="Name, task, model or words"
        maxLength={LONGEST_QUERY}
        value={typed ?? choices.q ?? ''}
        onChange={({ target }) => setTyped(target.value)}
      />
      {FACETS.map((facet) => (
        <FacetSelect key={facet} facet={facet} />
      ))}
      <label className={styles.inline}>
        Calls, at least
        <NumberInput min={1} value={choices.least} onChange={(least) => set({ ...RESET, least })} />
      </label>
      {choices.ids && (
        <Button
          title="Go back to all runs"
          onClick={() => set({ ...RESET, ids: null, view: choices.view ?? 'many' })}
        >
          Only the {whole(choices.ids.length)} chosen ✕
        </Button>
      )}
      <span className="spacer" />
      <span role="status" className="muted">
        {total !== undefined && counted(total, 'run')}
      </span>
    </div>
  )
}

export function NoRuns(): ReactNode {
  const [choices, set] = useChoices()
  if (isAll(filterOf(choices))) {
    return (
      <Empty title="There are no runs yet">
        <Link href="/runs">Import some logs</Link>
      </Empty>
    )
  }
  return (
    <Empty title="No run matches">
      <Button
        onClick={() =>
          set({ ...RESET, ids: null, q: null, model: null, tag: null, format: null, least: null })
        }
      >
        Clear the filters
      </Button>
    </Empty>
  )
}
