import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { dollars, whole } from '@/server/common/figures'
import { laneTitle, totalsOf } from '@/server/engine/analysis'
import { outcomeText } from '@/server/engine/log'
import { useTRPC } from '../trpc'
import { ErrorNotice, Notice } from '../ui/states'
import { JsonTree } from './content/json-tree'
import { SessionBill } from './live-bill'
import { useRun } from './run-state'
import styles from './run.module.css'
import { Spending } from './spending'

function Lanes(): ReactNode {
  const { run, showLane } = useRun()
  return (
    <table className={styles.lanes}>
      <thead>
        <tr>
          {['Lane', 'Kind', 'Calls', 'Cost'].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {run.skeleton.lanes.map((lane) => {
          const calls = run.analysis.calls.filter(
            ({ event }) => event.lane === lane.id && event.origin !== 'inherited',
          )
          const { cost, costSource } = totalsOf(calls)
          return (
            <tr key={lane.id}>
              <td>
                <button type="button" onClick={() => showLane(lane.id)}>
                  {laneTitle(lane)}
                </button>
              </td>
              <td>{lane.kind}</td>
              <td>
                {whole(
                  calls.filter(
                    ({ own, event }) => own || (lane.kind === 'auxiliary' && event.status === 'ok'),
                  ).length,
                )}
              </td>
              <td>{dollars(cost, costSource)}</td>
            </tr>
          )
        })}
      </tbody>
    </table>
  )
}

/** The header, what the log cannot tell, and the fields that Pleat did not read. */
export function About(): ReactNode {
  const { id, view, run, params } = useRun()
  const metadata = useQuery(useTRPC().runs.metadata.queryOptions({ id }))
  const { outcome, outcomeSource, reward, exitReason, referenceAnswer, ...known } = view.header
  const header: typeof view.header = params.until === null ? view.header : known
  const facts = {
    Task: header.task,
    Benchmark: header.benchmark,
    Attempt: header.attempt,
    Agent: header.agent,
    Model: header.model,
    Strategy: header.strategy,
    Format: header.format,
    Outcome: outcomeText(header) ?? undefined,
    Reward: header.reward,
    'Exit reason': header.exitReason,
    'Cost in the log': header.cost === undefined ? undefined : dollars(header.cost),
    Files: view.sources.join('\n') || undefined,
    'Reference answer': header.referenceAnswer,
  }
  const notes = [...(header.caveats ?? []), ...view.warnings]
  return (
    <div className={styles.about} tabIndex={0} role="group" aria-label="About the run">
      {header.format === 'requests' && id === view.runId && params.until === null && <SessionBill />}
      <Spending />
      {notes.map((note, index) => (
        <Notice key={index} tone="warning">
          {note}
        </Notice>
      ))}
      <dl>
        {Object.entries(facts).map(
          ([name, value]) =>
            value !== undefined && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {run.skeleton.lanes.length > 1 && <Lanes />}
      <ErrorNotice error={metadata.error} />
      {params.until === null && metadata.data && Object.keys(metadata.data).length > 0 && (
        <JsonTree name="Other fields of the log" value={metadata.data} open />
      )}
    </div>
  )
}
