import { useMemo, type ReactNode } from 'react'
import { whole } from '@/server/common/figures'
import { seenBy, type CallAnalysis } from '@/server/engine/analysis'
import { Pane, PaneStatus } from '../../ui/pane'
import { Empty } from '../../ui/states'
import { useRun } from '../run-state'
import { ContextList } from './context-list'
import styles from './context.module.css'
import { RequestDiff, RequestView } from './request-views'
import { Treemap } from './treemap'

const TABS = [
  { id: 'context', title: 'What the model saw' },
  { id: 'treemap', title: 'Treemap', tucked: true },
  { id: 'diff', title: 'Diff', tucked: true },
  { id: 'request', title: 'Request', tucked: true },
] as const

function CallView({ call }: { call: CallAnalysis }): ReactNode {
  const { run, params } = useRun()
  const seen = useMemo(() => seenBy(run, call), [run, call])
  const { promptTokens, promptSource, cachedTokens, cachedSource } = call
  return (
    <>
      {params.pane === 'context' && <ContextList call={call} seen={seen} />}
      {params.pane === 'treemap' && <Treemap entries={seen.entries} />}
      {params.pane === 'diff' && <RequestDiff call={call} />}
      {params.pane === 'request' && <RequestView call={call} />}
      {params.pane === 'context' && Math.round(seen.listedTokens) !== Math.round(promptTokens) && (
        <p className={styles.total}>
          <span className="muted truncate">The items’ estimates add up to</span>
          <span className="spacer" />
          <span className="number muted">{whole(seen.listedTokens, 'estimated')}</span>
        </p>
      )}
      <p className={styles.total}>
        <strong>Prompt</strong>
        <span className="muted truncate">
          {promptSource} · {whole(cachedTokens, cachedSource)} cached ·{' '}
          {whole(promptTokens - cachedTokens, cachedSource)} recomputed
        </span>
        <span className="spacer" />
        <strong className="number">{whole(promptTokens, promptSource)}</strong>
      </p>
    </>
  )
}

export function ContextPane(): ReactNode {
  const { call, column, params, set } = useRun()
  const aside = call && <PaneStatus label="Selected call">call {whole(column + 1)}</PaneStatus>
  return (
    <Pane label="Context" tabs={TABS} tab={params.pane} onTab={(pane) => set({ pane })} aside={aside}>
      {call ? <CallView call={call} /> : <Empty title="This lane holds no model call" />}
    </Pane>
  )
}
