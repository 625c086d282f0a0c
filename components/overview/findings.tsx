import type { ReactNode } from 'react'
import { whole } from '@/server/common/figures'
import { findingLabel } from '@/server/engine/findings'
import type { Overview } from '@/server/usage/overview'
import styles from './overview.module.css'
import { Opens, Section } from './parts'

export function Findings({ overview: { findings } }: { overview: Overview }): ReactNode {
  const hasSevere = findings.some(({ severe }) => severe > 0)
  return (
    <Section title="Findings">
      {findings.length === 0 ? (
        <p className={styles.blank}>No loop, lost fact, oversized result or costly break was found.</p>
      ) : (
        <table aria-label="Findings by kind" className={`${styles.table} ${styles.groups}`}>
          <thead>
            <tr>
              {['Kind', 'Runs', ...(hasSevere ? ['Severe'] : []), 'Found'].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {findings.map(({ kind, severe, count, runs }) => (
              <tr key={kind}>
                <th scope="row">
                  <Opens row figure={{ kind: 'finding', name: kind }}>
                    <span className="truncate">{findingLabel(kind)}</span>
                  </Opens>
                </th>
                <td className="number muted">{whole(runs)}</td>
                {hasSevere && <td className={severe > 0 ? 'number' : 'number muted'}>{whole(severe)}</td>}
                <td className="number">{whole(count)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Section>
  )
}
