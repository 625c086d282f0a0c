import type { MouseEvent, ReactNode } from 'react'
import { whole } from '@/server/common/figures'
import {
  compactionName,
  itemTitle,
  kindOf,
  rowSize,
  sentenceCase,
  sizeOf,
  sizesText,
  visibilityOf,
  type TranscriptLine,
} from '@/server/engine/analysis'
import { findingLabel } from '@/server/engine/findings'
import { insertedBy, LESSONS_LABEL, stepsNamed, type Bare, type EntryNumber } from '@/server/engine/log'
import { InjectedRow } from '../../bank/injected'
import { SourceBadges, sourceText } from '../../replay/source-badges'
import { Badge } from '../../ui/badge'
import { Button } from '../../ui/button'
import { Line } from '../../ui/line'
import { Notice } from '../../ui/states'
import { ContentView } from '../content/content-view'
import { Block } from '../content/parts'
import { useRun } from '../run-state'

interface Props<R extends TranscriptLine = TranscriptLine> {
  readonly row: R
  readonly open: boolean
  readonly plain: boolean
  /** The numbers that hold the string being sought. */
  readonly hits: ReadonlySet<number>
  readonly onClick: (event: MouseEvent) => void
}

type Of<T extends TranscriptLine['type']> = Props<Extract<TranscriptLine, { type: T }>>

const ORIGINS = { edit: 'injected', replayed: 'replayed', inherited: 'inherited', carried: undefined }

function Text({
  number,
  plain,
  hits,
  command,
}: Pick<Props, 'plain' | 'hits'> & { number: EntryNumber; command?: string }): ReactNode {
  const { id, params } = useRun()
  return (
    <div data-sought={number === params.item}>
      <ContentView
        id={id}
        number={number}
        plain={plain}
        command={command}
        query={hits.has(number) ? params.q : ''}
      />
    </div>
  )
}

function StepRow({ row, plain, hits, ...line }: Of<'step'>): ReactNode {
  const { run, lane, labels, call, findings, params } = useRun()
  const { reply, results, step } = row
  const visibility = visibilityOf(
    run,
    [reply, ...results].map(({ id }) => id),
    call,
  )
  const finding = findings.find((each) => each.call === row.call?.event.id)
  const origin = reply.origin && ORIGINS[reply.origin]
  const inRange = params.steps !== null && step >= params.steps.from && step <= params.steps.to
  const notes = (
    <>
      {origin && <Badge tone={reply.origin === 'inherited' ? 'neutral' : 'fold'}>{origin}</Badge>}
      <SourceBadges results={results} />
      {finding && <Badge tone="warning">{findingLabel(finding.kind).toLowerCase()}</Badge>}
      {results.some(({ failed }) => failed) && <Badge tone="danger">error</Badge>}
      {visibility && visibility !== 'folded' && <Badge>{visibility}</Badge>}
      {visibility === 'folded' && <span className="visually-hidden">out of view at the selected call</span>}
    </>
  )
  const hasOwnText = row.call && (row.call.event.transientTokens > 0 || row.call.event.status !== 'ok')
  return (
    <Line
      {...line}
      gutter={step}
      colour={results.length > 0 ? 'observation' : 'agent'}
      label={labels[reply.id]}
      notes={notes}
      figure={whole(rowSize(run, lane, row))}
      selected={row.call !== undefined && row.call === call}
      tone={inRange ? 'range' : visibility === 'folded' ? 'folded' : undefined}
      dashed={reply.origin === 'carried'}
    >
      {reply.origin === 'carried' && (
        <Notice>Carried over: this step was recorded before the edit, under another context.</Notice>
      )}
      {hasOwnText && <Text number={row.call.event.id} plain={plain} hits={hits} />}
      <Text number={reply.id} plain={plain} hits={hits} />
      {results.map((result) => (
        <Block
          key={result.id}
          kind="observation"
          title={`result${result.tool ? ` of ${result.tool}` : ''} · ${whole(sizeOf(run, lane, [result]))} tokens${sourceText(result)}`}
        >
          <Text number={result.id} plain={plain} hits={hits} command={labels[reply.id]} />
        </Block>
      ))}
    </Line>
  )
}

function CompactionRow({ row: { compaction }, plain, hits, ...line }: Of<'compaction'>): ReactNode {
  const { set } = useRun()
  const { event, span } = compaction
  return (
    <Line
      {...line}
      gutter=""
      colour="summary"
      tone="compaction"
      title={`${sentenceCase(compactionName(compaction))}${span.loose ? '' : ` · ${stepsNamed(span)}`}`}
      notes={event.uncertain && <Badge tone="warning">uncertain</Badge>}
      figure={sizesText(compaction)}
    >
      {event.uncertain && <Notice tone="warning">{event.uncertain}</Notice>}
      <Button onClick={() => set({ summary: event.id })}>Open beside the messages it replaced</Button>
      {event.splices.flatMap(insertedBy<Bare>).map(({ id, tag, role }) => (
        <Block key={id} title={tag ?? role}>
          <Text number={id} plain={plain} hits={hits} />
        </Block>
      ))}
    </Line>
  )
}

export function TranscriptRow(props: Props): ReactNode {
  const { run, lane, labels, call } = useRun()
  const { row, plain, hits, ...rest } = props
  const line = {
    ...rest,
    gutter: '',
    label: labels[row.number],
    children: <Text number={row.number} plain={plain} hits={hits} />,
  }
  switch (row.type) {
    case 'step':
      return <StepRow {...props} row={row} />
    case 'compaction':
      return <CompactionRow {...props} row={row} />
    case 'message': {
      const { message } = row
      const tone = visibilityOf(run, [message.id], call) === 'folded' ? 'folded' : undefined
      return (
        <Line
          {...line}
          colour={kindOf(message)}
          title={itemTitle(run, message)}
          notes={<SourceBadges results={[message]} />}
          figure={whole(rowSize(run, lane, row))}
          tone={tone}
        />
      )
    }
    case 'preamble': {
      if (line.label?.startsWith(LESSONS_LABEL)) return <InjectedRow {...line} number={row.number} />
      const { system, tools } = row.preamble
      const title = system && tools ? 'System and tools' : system ? 'System prompt' : 'Tools'
      return <Line {...line} colour="system" title={title} figure={whole(rowSize(run, lane, row))} />
    }
    case 'unanswered': {
      const title = { ok: 'Call whose answer was not kept', error: 'Failed call', overflow: 'Overflow' }[
        row.call.event.status
      ]
      return (
        <Line
          {...line}
          colour={row.call.event.status === 'ok' ? 'hidden' : 'danger'}
          title={title}
          figure=""
          selected={row.call === call}
        />
      )
    }
  }
}
