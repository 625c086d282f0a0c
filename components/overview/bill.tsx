import { sort } from 'd3-array'
import type { ReactNode } from 'react'
import { Swatch } from '@/components/ui/badge'
import { UNKNOWN } from '@/server/common/figures'
import type { Overview } from '@/server/usage/overview'
import { BILL_CAUSES, CAUSE_WORDS, type BillCause } from '@/server/usage/shared/measures'
import { causeTexts, unbilledText } from '@/server/usage/shared/wording'
import styles from './overview.module.css'
import { Opens, Section, shareText } from './parts'
import { CAUSE_COLOURS } from './titles'

export function Bill({
  overview: { causes, unbilledSummaries },
  total,
}: {
  overview: Overview
  total: number
}): ReactNode {
  const ranked = sort(BILL_CAUSES, (cause) => -causes[cause])
  const texts = causeTexts(causes)
  const isPartial = (cause: BillCause): boolean => cause === 'summarising' && unbilledSummaries > 0
  const isUnknown = (cause: BillCause): boolean => isPartial(cause) && causes[cause] === 0
  return (
    <Section title="Where the money went">
      <div aria-hidden className={styles.stack}>
        {ranked.map(
          (cause) =>
            causes[cause] > 0 && (
              <span
                key={cause}
                style={{
                  flexGrow: (100 * causes[cause]) / total,
                  background: `var(--${CAUSE_COLOURS[cause]})`,
                }}
              />
            ),
        )}
      </div>
      <table aria-label="The bill by cause" className={`${styles.table} ${styles.bill}`}>
        <tbody>
          {ranked.map((cause) => (
            <tr key={cause}>
              <th scope="row">
                <Opens row figure={{ kind: 'bill', of: cause }}>
                  <Swatch colour={CAUSE_COLOURS[cause]} />
                  <span className="truncate">{CAUSE_WORDS[cause].title}</span>
                </Opens>
                <small className="truncate">
                  {isPartial(cause) ? unbilledText(unbilledSummaries) : CAUSE_WORDS[cause].meaning}
                </small>
              </th>
              <td className="number">{isUnknown(cause) ? UNKNOWN : texts[cause]}</td>
              <td className="number muted">{!isUnknown(cause) && shareText(causes[cause] / total)}</td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">
              <Opens row figure={{ kind: 'bill', of: 'cost' }}>
                Total
              </Opens>
            </th>
            <td className="number">{texts.total}</td>
            <td />
          </tr>
        </tfoot>
      </table>
    </Section>
  )
}
