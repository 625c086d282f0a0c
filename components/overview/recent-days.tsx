import { useState, type ReactNode } from 'react'
import type { RunsView } from '@/components/runs/params'
import { Segmented } from '@/components/ui/segmented'
import { DAY_MS, isoDay } from '@/server/usage/shared/days'

const SPANS = [7, 30, 90]

/** A shortcut to the filter's dates. */
export function RecentDays({ view: { params, change } }: { view: RunsView }): ReactNode {
  const [today] = useState(() => Math.floor(Date.now() / DAY_MS))
  return (
    <Segmented
      label="Runs started in the last"
      value={params.to ? undefined : params.from}
      onChange={(from) => change({ from, to: null })}
      options={[
        ...SPANS.map((days) => ({ value: isoDay(today - days + 1), label: `${days} days` })),
        { value: null, label: 'All' },
      ]}
    />
  )
}
