import { useState, type ReactNode } from 'react'
import { Group, Panel, Separator, useDefaultLayout } from 'react-resizable-panels'
import type { Profiled } from '@/server/engine/analysis'
import { NextStep } from '../shell/next-step'
import { TeachPane } from '../teaching/teach-pane'
import { useHighlight } from './content/use-highlight'
import { ContextPane } from './context/context-pane'
import { SummaryDialog } from './context/summary-dialog'
import { LogPane } from './log-pane'
import { RunHeader } from './run-header'
import { useRun } from './run-state'
import { RunWatch } from './run-watch'
import styles from './run.module.css'
import { RunTimeline } from './timeline/run-timeline'
import { useRunCommands } from './use-run-commands'

export function RunLayout(): ReactNode {
  const { id, view, params, set } = useRun()
  const rows = useDefaultLayout({ id: 'run-rows' })
  const columns = useDefaultLayout({ id: 'run-columns' })
  const [preview, setPreview] = useState<Profiled>()
  useRunCommands()
  useHighlight(params.trace || params.q, params.item)

  const traceSelection = (): void => {
    const selection = getSelection()
    const text = selection?.anchorNode?.parentElement?.closest('[data-log-text]')
      ? selection.toString().trim()
      : ''
    if (text.length > 1) set({ trace: text.slice(0, 500) })
  }

  return (
    <div className={styles.page} onPointerUp={traceSelection}>
      <RunWatch />
      <RunHeader />
      <Group orientation="vertical" className={styles.body} {...rows}>
        <Panel id="timeline" defaultSize="44%" minSize={140}>
          <RunTimeline preview={preview} />
        </Panel>
        <Separator aria-label="Resize the timeline" className={styles.separator} />
        <Panel id="panes" minSize={120}>
          <Group {...columns}>
            <Panel id="log" defaultSize="36%" minSize={300}>
              <LogPane />
            </Panel>
            <Separator aria-label="Resize the transcript" className={styles.separator} />
            <Panel id="context" defaultSize="35%" minSize={300}>
              <ContextPane />
            </Panel>
            <Separator aria-label="Resize the teacher’s pane" className={styles.separator} />
            <Panel id="teach" defaultSize="29%" minSize={300}>
              <TeachPane onPreview={setPreview} />
            </Panel>
          </Group>
        </Panel>
      </Group>
      <p className={styles.keys}>
        {[
          'j k call',
          '[ ] compaction',
          'b cache break',
          'f finding',
          'w s a d zoom and pan',
          '/ find',
          'i inject',
          '? all keys',
        ].map((hint) => {
          const [, keys, title] = /^((?:\S )+)(.*)/.exec(hint) ?? []
          return (
            <span key={hint}>
              <kbd>{keys}</kbd> {title}
            </span>
          )
        })}
        <span className="spacer" />
        {id === view.runId ? (
          <NextStep href={`/compare?run=${id}`}>Try a strategy on this run</NextStep>
        ) : (
          <NextStep href={`/runs/${id}?side=replay&replay=continue`}>
            Prove the edit with a real model
          </NextStep>
        )}
      </p>
      <SummaryDialog />
    </div>
  )
}
