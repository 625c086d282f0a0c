import { useState, type ReactNode } from 'react'
import { compact, counted, whole } from '@/server/common/figures'
import {
  compactionName,
  itemTitle,
  kindOf,
  makerOf,
  sentenceCase,
  sizeOf,
  sizesText,
  unloggedText,
  type Compaction,
} from '@/server/engine/analysis'
import { insertedBy, stepsNamed, type Bare } from '@/server/engine/log'
import { Button } from '../../ui/button'
import { Dialog } from '../../ui/dialog'
import { Line } from '../../ui/line'
import { Notice } from '../../ui/states'
import { VirtualList } from '../../ui/virtual-list'
import { ContentView } from '../content/content-view'
import { Block } from '../content/parts'
import { Ticked } from '../content/ticked'
import { useRun } from '../run-state'
import styles from './context.module.css'

function Replaced({ compaction }: { compaction: Compaction }): ReactNode {
  const { id, run, labels, set } = useRun()
  const [open, setOpen] = useState<readonly number[]>([])
  const items = compaction.removed.flatMap((number) => run.outline.lives.get(number)?.item ?? [])
  return (
    <VirtualList label="Replaced messages" items={items} estimate={28}>
      {(item) => {
        const inner = makerOf(run, item.id)
        return (
          <Line
            colour={kindOf(item)}
            title={itemTitle(run, item)}
            label={labels[item.id]}
            figure={whole(sizeOf(run, compaction.event.lane, [item]))}
            tone={inner && 'compaction'}
            open={open.includes(item.id)}
            onClick={() =>
              setOpen(open.includes(item.id) ? open.filter((other) => other !== item.id) : [...open, item.id])
            }
          >
            {inner && (
              <Button onClick={() => set({ summary: inner.event.id })}>
                Open the {counted(inner.removed.length, 'message')} that it replaced
              </Button>
            )}
            <ContentView id={id} number={item.id} command={labels[item.answers ?? -1]} />
          </Line>
        )
      }}
    </VirtualList>
  )
}

/** A summary beside the messages that it replaced. A summary among them opens in turn, to any depth. */
export function SummaryDialog(): ReactNode {
  const { id, run, findings, params, set } = useRun()
  const { compactions } = run.outline
  const compaction = compactions.find(({ event }) => event.id === params.summary)
  if (!compaction) return null
  const { event, span, removed, removedTokens, insertedTokens } = compaction
  const outer = compactions.find(({ holds }) => holds.includes(compaction))
  const inserted = event.splices.flatMap(insertedBy<Bare>)
  const kept = event.splices.flatMap(({ insert }) => insert.filter((entry) => 'keep' in entry)).length
  return (
    <Dialog
      title={`${sentenceCase(compactionName(compaction))}${span.loose ? '' : ` · ${stepsNamed(span)}`} · prompt ${sizesText(compaction, whole)} tokens`}
      width={1180}
      onClose={() => set({ summary: null })}
    >
      <div key={event.id} className={styles.beside}>
        <h3>
          What the model got{' '}
          <span className="muted">
            {compact(insertedTokens, 'estimated')} tokens
            {unloggedText(compaction.unloggedInserted, insertedTokens)}
            {kept > 0 && `, and ${counted(kept, 'message')} kept`}
          </span>
        </h3>
        <h3>
          What it replaced{' '}
          <span className="muted">
            {compact(removedTokens, 'estimated')} tokens in {counted(removed.length, 'message')}
            {unloggedText(compaction.unloggedRemoved, removedTokens)}
          </span>
        </h3>
        <div role="group" aria-label="Summary" tabIndex={0} className={styles.summary}>
          {event.uncertain && <Notice tone="warning">{event.uncertain}</Notice>}
          {inserted.length === 0 && <Notice>Nothing took the place of these messages.</Notice>}
          {inserted.map((item) => (
            <Block key={item.id} title={itemTitle(run, item)}>
              <ContentView id={id} number={item.id} unfolded />
            </Block>
          ))}
          {findings.map(
            (finding, index) =>
              finding.compaction === event.id && (
                <Notice key={index} tone="warning">
                  ▲ <Ticked text={finding.message} />
                </Notice>
              ),
          )}
          {outer && (
            <Button onClick={() => set({ summary: outer.event.id })}>
              Open {compactionName(outer)}, which later replaced it
            </Button>
          )}
        </div>
        <div className={styles.replaced}>
          <Replaced compaction={compaction} />
        </div>
      </div>
    </Dialog>
  )
}
