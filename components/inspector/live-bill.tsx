import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { dollars } from '@/server/common/figures'
import { savingSentence } from '@/server/compare/shared/live-bill'
import { useTRPC } from '../trpc'
import { ErrorNotice } from '../ui/states'
import { useRun } from './run-state'
import styles from './run.module.css'

/** For a session that came through the proxy: the predicted bill beside the recorded one. */
export function SessionBill(): ReactNode {
  const { id, view } = useRun()
  const { data: bill, error } = useQuery(
    useTRPC().compare.bill.queryOptions(
      { id, revision: view.revision },
      { placeholderData: keepPreviousData },
    ),
  )
  if (!bill?.calls) return <ErrorNotice error={error} />
  const rows = {
    'Recorded, from the server’s counts': dollars(bill.recorded, bill.recordedSource),
    'Predicted for what was sent': dollars(bill.predicted, 'estimated'),
    [bill.isEdited ? 'Predicted without Pleat' : 'Predicted under payback']: dollars(
      bill.otherwise,
      'estimated',
    ),
  }
  return (
    <>
      <table aria-label="The session’s bill" className={`${styles.lanes} ${styles.spending}`}>
        <thead>
          <tr>
            <th>The session’s bill{bill.isPriceAssumed && ', at an assumed price'}</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {Object.entries(rows).map(([label, cost]) => (
            <tr key={label}>
              <td>{label}</td>
              <td>{cost}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p>
        {bill.setting && (
          <>
            Under <code>{bill.setting}</code>,{' '}
          </>
        )}
        {savingSentence(bill)}
      </p>
    </>
  )
}
