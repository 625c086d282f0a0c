import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { parseAsIndex, useQueryState } from 'nuqs'
import type { ReactNode } from 'react'
import { Ticked } from '@/components/inspector/content/ticked'
import type { RunsView } from '@/components/runs/params'
import { useTRPC } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { ErrorNotice } from '@/components/ui/states'
import { compact, whole } from '@/server/common/figures'
import { findingLabel, HARM_WEIGHTS, SIGNS } from '@/server/engine/findings'
import { spanText } from '@/server/engine/log'
import type { RankedCompaction } from '@/server/usage/store/compactions'
import styles from './overview.module.css'
import { Section } from './parts'

const PAGE_SIZE = 5

function CompactionLine({ compaction }: { compaction: RankedCompaction }): ReactNode {
  const { run, call, signs, summary, firstStep, lastStep, removedTokens, insertedTokens } = compaction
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
        {firstStep < lastStep ? 'Steps' : 'Step'} {spanText({ first: firstStep, last: lastStep })},{' '}
        {compact(removedTokens, 'estimated')} tokens to {compact(insertedTokens, 'estimated')}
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

/** Ranked by the findings that blame each. */
export function WorstCompactions({ view: { project, filter } }: { view: RunsView }): ReactNode {
  const [wanted, setPage] = useQueryState('compactionPage', parseAsIndex.withDefault(0))
  const { data, error } = useQuery(
    useTRPC().usage.compactions.queryOptions(
      { project, filter, page: Math.min(Math.max(0, wanted), 1e7), pageSize: PAGE_SIZE },
      { placeholderData: keepPreviousData, refetchOnMount: 'always' },
    ),
  )
  const pager = data && data.total > PAGE_SIZE && (
    <div className={styles.controls}>
      <span className={styles.note}>
        {whole(data.page * PAGE_SIZE + 1)}–{whole(data.page * PAGE_SIZE + data.rows.length)} of{' '}
        {whole(data.total)}
      </span>
      <Button variant="quiet" disabled={data.page === 0} onClick={() => void setPage(data.page - 1)}>
        Previous
      </Button>
      <Button
        variant="quiet"
        disabled={(data.page + 1) * PAGE_SIZE >= data.total}
        onClick={() => void setPage(data.page + 1)}
      >
        Next
      </Button>
    </div>
  )
  return (
    <Section title="Worst compactions" aside={pager}>
      <ErrorNotice error={error} />
      {data?.total === 0 ? (
        <p className={styles.blank}>None of these runs summarised or cut its context.</p>
      ) : (
        <ol className={styles.compactions}>
          {data?.rows.map((row) => (
            <CompactionLine key={`${row.run.id} ${row.position}`} compaction={row} />
          ))}
        </ol>
      )}
    </Section>
  )
}
