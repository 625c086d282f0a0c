import type { ReactNode } from 'react'
import { ANSWER_COLUMN } from '@/components/questions/answer-column'
import { Badge } from '@/components/ui/badge'
import { Link } from '@/components/ui/link'
import { timeText } from '@/components/ui/time'
import { counted, dollars, duration, percent, UNKNOWN, whole } from '@/server/common/figures'
import type { Figure, RunSort } from '@/server/runs/shared/run-query'
import type { TableRow } from '@/server/runs/table'
import type { TableColumn } from '../ui/table/column'
import { SourcedOutcome } from './outcome'
import { hrefOf } from './run-href'
import styles from './runs.module.css'
import { Sparkline } from './sparkline'
import { FIGURE_TITLES } from './titles'

type RunColumn = TableColumn<TableRow>

const DASH = <span className="muted">{UNKNOWN}</span>

/** Zeros and unknowns step back, so that the eye finds the rest. */
const figure = (
  id: Figure,
  width: number,
  hint: string,
  format: (row: TableRow) => string = (row) => whole(row[id]),
): RunColumn => ({
  id,
  title: FIGURE_TITLES[id],
  hint,
  width,
  numeric: true,
  sortFirst: 'descending',
  cell: (row) => (row[id] ? format(row) : <span className="muted">{format(row)}</span>),
})

const text = (
  id: RunSort & ('model' | 'format' | 'agent' | 'folder' | 'task' | 'attempt'),
  title: string,
  width: number,
): RunColumn => ({
  id,
  title,
  width,
  sortFirst: 'ascending',
  cell: ({ [id]: value }) => (value === null ? DASH : <span title={value}>{value}</span>),
})

const time = (id: 'startedAt' | 'createdAt' | 'updatedAt', title: string): RunColumn => ({
  id,
  title,
  width: 148,
  numeric: true,
  sortFirst: 'descending',
  cell: ({ [id]: value }) => (value === null ? DASH : <time dateTime={value}>{timeText(value)}</time>),
})

const Tags = ({ tags }: { tags: readonly string[] }): ReactNode =>
  tags.length > 0 && (
    <span className={styles.tags} title={tags.join(', ')}>
      {tags.map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </span>
  )

const nameColumn = (withTags: boolean): RunColumn => ({
  id: 'name',
  title: 'Name',
  sortFirst: 'ascending',
  cell: (row) => (
    <span className={styles.name}>
      <Link href={hrefOf(row)} prefetch={false} title={row.name} className="truncate">
        {row.name}
      </Link>
      {row.example && (
        <Badge tone="fold" title="Pleat made this run up. No model wrote it.">
          example
        </Badge>
      )}
      {withTags && <Tags tags={row.tags} />}
    </span>
  ),
})

const MATCH: RunColumn = {
  id: 'match',
  title: 'First match',
  cell: ({ hit }) =>
    hit ? (
      <span className={styles.hit}>
        <code className={styles.before}>
          <span>{hit.before}</span>
        </code>
        <code className="truncate">
          <mark>{hit.match}</mark>
          {hit.after}
        </code>
        <small>{counted(hit.count, 'message')}</small>
      </span>
    ) : (
      <span className="muted">in its name, task or model</span>
    ),
}

/** All that can be chosen, in the order in which they are shown. */
export const COLUMNS: readonly RunColumn[] = [
  {
    id: 'date',
    title: 'Date',
    hint: 'When it started or, in grey, when a log without times was imported',
    width: 144,
    numeric: true,
    sortFirst: 'descending',
    cell: ({ startedAt, createdAt }) => (
      <time dateTime={startedAt ?? createdAt} className={startedAt ? undefined : 'muted'}>
        {timeText(startedAt ?? createdAt)}
      </time>
    ),
  },
  { id: 'tags', title: 'Tags', width: 180, cell: ({ tags }) => <Tags tags={tags} /> },
  text('task', 'Task', 200),
  text('attempt', 'Attempt', 88),
  text('agent', 'Agent', 140),
  text('folder', 'Folder', 200),
  text('format', 'Format', 128),
  text('model', 'Model', 200),
  {
    id: 'outcome',
    title: 'Outcome',
    width: 148,
    sortFirst: 'ascending',
    cell: (row) => <SourcedOutcome outcome={row.outcome} source={row.outcomeSource} none={DASH} />,
  },
  figure('reward', 80, 'As the tests or the log record it', ({ reward }) =>
    reward === null ? UNKNOWN : String(Number(reward.toPrecision(4))),
  ),
  figure('modelCalls', 76, 'The agent’s own calls to a model, over all lanes'),
  figure('toolCalls', 92, 'Over all lanes'),
  figure('peakTokens', 108, 'The largest prompt', (row) => whole(row.peakTokens, row.promptSource)),
  figure('promptTokens', 120, 'Over all calls, cached ones too', (row) =>
    whole(row.promptTokens, row.promptSource),
  ),
  figure('cacheHitRate', 116, 'The share of prompt tokens that were read from the cache', (row) =>
    percent(row.cacheHitRate, row.cachedSource),
  ),
  figure('cacheBreaks', 116, 'Calls that lost their cached prefix'),
  figure('compactions', 112, 'Times that part of the context was summarised or cut'),
  figure('findings', 88, 'Lost facts, re-reads, loops and other trouble'),
  figure('cost', 100, 'In US dollars', (row) => dollars(row.cost, row.costSource)),
  {
    id: 'duration',
    title: 'Duration',
    width: 88,
    numeric: true,
    sortFirst: 'descending',
    cell: ({ startedAt, endedAt }) =>
      startedAt && endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : DASH,
  },
  time('startedAt', 'Started'),
  time('createdAt', 'Imported'),
  time('updatedAt', 'Updated'),
  {
    id: 'sparkline',
    title: 'Context size',
    hint: 'Prompt tokens at each call, from zero to the run’s own peak',
    width: 144,
    cell: ({ sparkline }) => <Sparkline sizes={sparkline} />,
  },
]

/** The last are the first to go where the window is narrow. */
const USUAL = [
  'date',
  'cost',
  'modelCalls',
  'model',
  'outcome',
  'peakTokens',
  'compactions',
  'cacheHitRate',
  'sparkline',
]
/** A search gives the room to its snippets. */
const IN_SEARCH = ['date', 'model', 'outcome', 'modelCalls']

/** In pixels: what the usual columns leave for the check box, the name and a snippet. */
const ROOM = { usual: 340, search: 720 }

/** The usual columns that fit a width beside the name. An outcome that no row has goes first. */
export function fittingColumns(width: number, isSearch: boolean, rows: readonly TableRow[]): string[] {
  const isEmpty = (id: string): number =>
    Number(id === 'outcome' && rows.every(({ outcomeSource }) => !outcomeSource))
  let left = width - (isSearch ? ROOM.search : ROOM.usual)
  return (isSearch ? IN_SEARCH : USUAL)
    .toSorted((a, b) => isEmpty(a) - isEmpty(b))
    .filter((id) => (left -= COLUMNS.find((column) => column.id === id)?.width ?? 0) >= 0)
}

export function columnsFor(shown: readonly string[], isSearch: boolean, hasQuestion: boolean): RunColumn[] {
  const name = nameColumn(!shown.includes('tags'))
  return [
    ...(isSearch ? [{ ...name, width: 280 }, MATCH] : [hasQuestion ? { ...name, width: 280 } : name]),
    ...(hasQuestion ? [ANSWER_COLUMN] : []),
    ...COLUMNS.filter(({ id }) => shown.includes(id)),
  ]
}
