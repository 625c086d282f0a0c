import { greatest } from 'd3-array'
import type { ReactNode } from 'react'
import { pageSearch, type RunsView } from '@/components/runs/params'
import { Link } from '@/components/ui/link'
import { compact, counted, whole } from '@/server/common/figures'
import type { Overview } from '@/server/usage/overview'
import { BILL_CAUSES, CAUSE_WORDS } from '@/server/usage/shared/measures'
import { billText } from '@/server/usage/shared/wording'
import styles from './overview.module.css'
import { Opens, shareText } from './parts'
import { daysText } from './titles'

const lowered = (title: string): string => title.charAt(0).toLowerCase() + title.slice(1)

/** The page in two sentences. The second waits for the whole simulation, whose ranking can still change. */
function Answer({ overview: { total, causes, remedies, pendingRuns } }: { overview: Overview }): ReactNode {
  const cause = greatest(BILL_CAUSES, (each) => causes[each])
  const [best] = remedies
  if (total === null)
    return (
      <p>
        These logs record no cost, and their models have no list price.{' '}
        <Link href="/settings">Give a price</Link> to see where the money went.
      </p>
    )
  if (!total || !cause) return <p>These runs cost nothing.</p>
  return (
    <p>
      <Opens figure={{ kind: 'bill', of: cause }}>{shareText(causes[cause] / total)}</Opens> of it went on{' '}
      {lowered(CAUSE_WORDS[cause].title)}.{' '}
      {pendingRuns === 0 && best && best.saving > 0 && (
        <>
          To save most, {lowered(best.title)}:{' '}
          <Opens figure={{ kind: 'remedy', id: best.id, of: 'saving' }}>
            {billText(best.saving, 'estimated')}
          </Opens>{' '}
          on these runs.
        </>
      )}
    </p>
  )
}

export function Headline({ overview, view }: { overview: Overview; view: RunsView }): ReactNode {
  const { total, costSource, runs, calls, unpricedCalls, promptTokens, outputTokens, tokenSource, overTime } =
    overview
  return (
    <section aria-label="Totals" className={styles.headline}>
      <div>
        <div className={styles.total}>
          {total === null ? (
            <strong>No known cost</strong>
          ) : (
            <Opens
              figure={{ kind: 'bill', of: 'cost' }}
              title="By each log’s own costs, or else by the price list"
            >
              <strong>{billText(total, costSource)}</strong>
            </Opens>
          )}
          {overTime && <span className="muted">{daysText(overTime.from, overTime.to)}</span>}
        </div>
        <Answer overview={overview} />
        {total !== null && unpricedCalls > 0 && (
          <p className={styles.note}>
            It leaves out {counted(unpricedCalls, 'call')} with no price.{' '}
            <Link href="/settings">Give a price</Link>
          </p>
        )}
      </div>
      <dl>
        <div>
          <dt>Runs</dt>
          <dd>
            <Link href={`/runs${pageSearch(view.params)}`} className={styles.opens}>
              {whole(runs)}
            </Link>
          </dd>
        </div>
        <div>
          <dt>Calls</dt>
          <dd>
            <Opens figure={{ kind: 'bill', of: 'calls' }} title="With those of summarisers and judges">
              {whole(calls)}
            </Opens>
          </dd>
        </div>
        <div>
          <dt>Tokens</dt>
          <dd>
            <Opens
              figure={{ kind: 'bill', of: 'tokens' }}
              title={`${compact(promptTokens)} in prompts, cached ones too, and ${compact(outputTokens)} of output`}
            >
              {compact(promptTokens + outputTokens, tokenSource)}
            </Opens>
          </dd>
        </div>
      </dl>
    </section>
  )
}
