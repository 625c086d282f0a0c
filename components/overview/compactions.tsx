import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { parseAsIndex, parseAsStringLiteral, useQueryStates } from 'nuqs'
import type { ReactNode } from 'react'
import { Ticked } from '@/components/inspector/content/ticked'
import type { RunsView } from '@/components/runs/params'
import { useTRPC } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { ErrorNotice } from '@/components/ui/states'
import { compact, percent, whole } from '@/server/common/figures'
import { sentenceCase } from '@/server/engine/analysis'
import { findingLabel, HARM_WEIGHTS, SIGNS } from '@/server/engine/findings'
import { stepsNamed } from '@/server/engine/log'
import { COMPACTION_SORTS, type CompactionSort } from '@/server/usage/shared/compaction-sorts'
import type { RankedCompaction } from '@/server/usage/store/compactions'
import styles from './overview.module.css'
import { Section } from './parts'

const PAGE_SIZE = 5

const SORT_TITLES: Readonly<Record<CompactionSort, string>> = {
  harm: 'Most harm',
  removedTokens: 'Largest',
  reduction: 'Least saved',
  budgetUsed: 'Fullest window',
}

const PARAMS = {
  compactionSort: parseAsStringLiteral(COMPACTION_SORTS).withDefault('harm'),
  compactionPage: parseAsIndex.withDefault(0),
}

function CompactionLine({
  compaction,
  sort,
}: {
  compaction: RankedCompaction
  sort: CompactionSort
}): ReactNode {
  const { run, call, signs, summary, firstStep, lastStep, removedTokens, insertedTokens, budgetUsed } =
    compaction
  return (
    <li>
      <div>
        <Link href={`/runs/${run.id}?call=${call}&tab=findings`} prefetch={false} className={styles.opensRow}>
          <span className="truncate">{run.name}</span>
        </Link>
        {SIGNS.map(
          (sign) =>
            signs[sign] && (
              <Badge key={sign} tone={HARM_WEIGHTS[sign] > 1 ? 'warning' : 'neutral'}>
                {findingLabel(sign).toLowerCase()}
                {signs[sign] > 1 && ` ×${signs[sign]}`}
              </Badge>
            ),
        )}
      </div>
      <small className="truncate">
        {sentenceCase(stepsNamed({ first: firstStep, last: lastStep }))},{' '}
        {compact(removedTokens, 'estimated')} tokens to {compact(insertedTokens, 'estimated')}
        {sort === 'budgetUsed' &&
          budgetUsed !== null &&
          `, at ${percent(budgetUsed, undefined, 0)} of the budget`}
        {summary !== null && (
          <>
            {' · '}
            <Ticked text={summary} />
          </>
        )}
      </small>
    </li>
  )
}

/** Harm is the findings that blame each. */
export function WorstCompactions({ view: { project, filter } }: { view: RunsView }): ReactNode {
  const [{ compactionSort: sort, compactionPage: wanted }, setParams] = useQueryStates(PARAMS)
  const setPage = (compactionPage: number): void => void setParams({ compactionPage })
  const { data, error } = useQuery(
    useTRPC().usage.compactions.queryOptions(
      { project, filter, sort, page: Math.min(Math.max(0, wanted), 1e7), pageSize: PAGE_SIZE },
      { placeholderData: keepPreviousData, refetchOnMount: 'always' },
    ),
  )
  const pager = data && data.total > PAGE_SIZE && (
    <>
      <span className={styles.note}>
        {whole(data.page * PAGE_SIZE + 1)}–{whole(data.page * PAGE_SIZE + data.rows.length)} of{' '}
        {whole(data.total)}
      </span>
      <Button variant="quiet" disabled={data.page === 0} onClick={() => setPage(data.page - 1)}>
        Previous
      </Button>
      <Button
        variant="quiet"
        disabled={(data.page + 1) * PAGE_SIZE >= data.total}
        onClick={() => setPage(data.page + 1)}
      >
        Next
      </Button>
    </>
  )
  const controls = data && data.total > 1 && (
    <div className={styles.controls}>
      <select
        aria-label="Order of compactions"
        value={sort}
        onChange={({ target }) =>
          void setParams({ compactionSort: target.value as CompactionSort, compactionPage: 0 })
        }
      >
        {COMPACTION_SORTS.map((value) => (
          <option key={value} value={value}>
            {SORT_TITLES[value]}
          </option>
        ))}
      </select>
      {pager}
    </div>
  )
  return (
    <Section title="Worst compactions" aside={controls}>
      <ErrorNotice error={error} />
      {data?.total === 0 ? (
        <p className={styles.blank}>None of these runs summarised or cut its context.</p>
      ) : (
        <ol className={styles.compactions}>
          {data?.rows.map((row) => (
            <CompactionLine key={`${row.run.id} ${row.position}`} compaction={row} sort={sort} />
          ))}
        </ol>
      )}
    </Section>
  )
}
