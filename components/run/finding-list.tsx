import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Ticked } from '@/components/content/ticked'
import { useTRPC } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Empty, ErrorNotice, Loading } from '@/components/ui/states'
import { VirtualList } from '@/components/ui/virtual-list'
import { findingLabel, type Finding } from '@/server/engine/findings/finding'
import { laneTitle } from '@/server/engine/timeline/model'
import { useRun } from './run-state'
import styles from './run.module.css'

const TONES = { high: 'danger', medium: 'warning', low: 'neutral' } as const

function FindingCard({ finding }: { finding: Finding }): ReactNode {
  const { run, model, call, select, reveal, set } = useRun()
  const column = model.columnOf.get(finding.call)
  const lane = run.skeleton.lanes.find(({ id }) => id === finding.lane)
  return (
    <article className={styles.finding} data-selected={finding.call === call?.event.id}>
      <button type="button" onClick={() => select(finding.call)}>
        <strong>{findingLabel(finding.kind)}</strong>
        <Badge tone={TONES[finding.severity]}>{finding.severity}</Badge>
        <span className="spacer" />
        <span className="muted truncate">
          {column === undefined ? lane && laneTitle(lane) : `call ${column + 1}`}
        </span>
      </button>
      <p data-log-text>
        <Ticked text={finding.message} />
      </p>
      <ul>
        {finding.evidence.map(({ number, label, quote }, index) => (
          <li key={index}>
            <button
              type="button"
              onClick={() => (number === finding.compaction ? set({ summary: number }) : reveal(number))}
            >
              {label}
            </button>
            {quote && (
              <code data-log-text className="truncate" title={quote}>
                {quote}
              </code>
            )}
          </li>
        ))}
      </ul>
    </article>
  )
}

export function FindingList(): ReactNode {
  const { id, findings, call } = useRun()
  const { data, error } = useQuery(useTRPC().findings.list.queryOptions({ id }))
  if (!data) return error ? <ErrorNotice error={error} /> : <Loading what="the findings" />
  if (findings.length === 0) {
    return (
      <Empty title="No findings">
        <p>
          Pleat looked for lost facts, re-reads, loops, oversized results, poor compressions and costly cache
          breaks.
        </p>
      </Empty>
    )
  }
  return (
    <VirtualList
      label="Findings"
      items={findings}
      estimate={120}
      follow={findings.findIndex((finding) => finding.call === call?.event.id)}
    >
      {(finding) => <FindingCard finding={finding} />}
    </VirtualList>
  )
}
