import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { compareHref } from '@/components/compare/params'
import type { RunsView } from '@/components/runs/params'
import { useTRPC } from '@/components/trpc'
import { Dialog } from '@/components/ui/dialog'
import { Link } from '@/components/ui/link'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { Pager } from '@/components/ui/table/pager'
import { UNKNOWN } from '@/server/common/figures'
import { settingText } from '@/server/engine/strategies'
import type { Overview } from '@/server/usage/overview'
import type { RankedRemedy } from '@/server/usage/rank-remedies'
import type { RunBehind } from '@/server/usage/runs-behind'
import { formatOf, totalText } from '@/server/usage/shared/figure-text'
import type { ShownFigure } from '@/server/usage/shared/shown-figure'
import { FACTS_MEANING } from '@/server/usage/shared/wording'
import styles from './behind.module.css'
import { BilledCalls, FoundCalls } from './calls-behind'
import { daysText, figureTitle } from './titles'

const PAGE_SIZE = 12

function hrefOf({ id, item }: RunBehind, figure: ShownFigure, remedy: RankedRemedy | undefined): string {
  if (remedy?.strategy) {
    const { setting, keepOps, budget = null } = remedy.strategy
    const tab = figure.kind === 'remedy' && figure.of === 'risk' ? 'facts' : null
    return compareHref({
      view: 'run',
      run: id,
      arm: ['recorded', settingText(setting)],
      keepOps,
      budget,
      tab,
    })
  }
  if (item !== undefined) return `/runs/${id}?item=${item}`
  return `/runs/${id}?tab=${figure.kind === 'finding' ? 'findings' : 'calls'}`
}

function leadOf(figure: ShownFigure, remedy: RankedRemedy | undefined): string | undefined {
  if (figure.kind === 'fill') return 'Each run opens at the message that weighs most, where there is one.'
  if (figure.kind !== 'remedy' || !remedy) return undefined
  const fetches = remedy.id === 'mask' ? ', which leaves out reading things again' : ''
  const where = remedy.strategy ? ` Each run opens beside its simulation${fetches}.` : ''
  return `${figure.of === 'risk' ? FACTS_MEANING : remedy.how}${where}`
}

interface Props {
  readonly view: RunsView
  readonly figure: ShownFigure
  readonly overview: Overview
  readonly onClose: () => void
}

/** The runs that make up a number, the largest part first, and under each its calls. */
export function BehindDialog({
  view: { project, filter },
  figure,
  overview: { remedies, causes },
  onClose,
}: Props): ReactNode {
  const [page, setPage] = useState(0)
  /** Undefined: that of the first run. */
  const [chosen, setChosen] = useState<string | null>()
  const { data, error } = useQuery(
    useTRPC().usage.runsBehind.queryOptions(
      { project, filter, figure, page, pageSize: PAGE_SIZE },
      { placeholderData: keepPreviousData, refetchOnMount: 'always' },
    ),
  )
  const format = formatOf(figure)
  const inAll = data && totalText(figure, data.value, causes)
  const remedy = remedies.find(({ id }) => figure.kind === 'remedy' && id === figure.id)
  const hasCalls = figure.kind === 'bill' || figure.kind === 'finding'
  const unfolded = chosen === undefined ? data?.rows[0]?.id : chosen
  const lead = leadOf(figure, remedy)
  return (
    <Dialog title={figureTitle(figure, remedies)} width={840} onClose={onClose}>
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="runs" />}
      {lead && <p className="muted">{lead}</p>}
      {data?.total === 0 && <p className="muted">No run has a part in this.</p>}
      {data && data.total > 0 && (
        <div>
          <ol aria-label="Runs" className={styles.runs}>
            {data.rows.map((run) => (
              <li key={run.id}>
                <div className={styles.run}>
                  {hasCalls && (
                    <button
                      type="button"
                      className={styles.unfold}
                      aria-label={`The calls of ${run.name}`}
                      aria-expanded={run.id === unfolded}
                      onClick={() => setChosen(run.id === unfolded ? null : run.id)}
                    />
                  )}
                  <Link
                    href={hrefOf(run, figure, remedy)}
                    prefetch={false}
                    className="truncate"
                    title={run.name}
                  >
                    {run.name}
                  </Link>
                  <span className="spacer" />
                  <span className={styles.model}>{run.model}</span>
                  <span className={styles.day}>{run.startedAt ? daysText(run.startedAt) : UNKNOWN}</span>
                  <span className={styles.value}>{data.total === 1 ? inAll : format(run.value)}</span>
                </div>
                {run.id === unfolded && figure.kind === 'bill' && (
                  <BilledCalls id={run.id} figure={figure} format={format} />
                )}
                {run.id === unfolded && figure.kind === 'finding' && (
                  <FoundCalls id={run.id} kind={figure.name} />
                )}
              </li>
            ))}
          </ol>
          <Pager page={page} pageSize={PAGE_SIZE} total={data.total} noun="run" onPage={setPage}>
            <span>{inAll} in all</span>
          </Pager>
        </div>
      )}
    </Dialog>
  )
}
