import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC, type Outputs } from '@/components/trpc'
import { Badge, OutcomeBadge } from '@/components/ui/badge'
import { Link, useRouter } from '@/components/ui/link'
import { Toolbar } from '@/components/ui/pane'
import { Segmented } from '@/components/ui/segmented'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { counted, percent, whole } from '@/server/common/figures'
import { advantageText } from '@/server/datasets/shared/credit'
import { creditText } from '@/server/datasets/shared/example'
import { FILTERS, type FilterId } from '@/server/datasets/shared/filters'
import { sentenceCase } from '@/server/engine/analysis'
import { SOURCE_WORDS, stepsNamed } from '@/server/engine/log'
import { useCommands } from '../ui/commands'
import styles from './datasets.module.css'
import { callHref, useParams, type ServedBuild } from './params'
import { Spans } from './spans'

type Shown = Outputs['datasets']['preview']

const SIDES = [
  { value: 0, label: 'Chosen' },
  { value: 1, label: 'Rejected' },
]

function gradeText({
  rubric,
  step,
  passed,
  score,
  author,
  kind,
  answers,
  proposedBy,
  review,
}: Shown['source']['grades'][number]): string {
  const mark = score === null ? Object.values(answers).join(', ') : percent(score, undefined, 0)
  const verdict = passed === null ? '' : passed ? ', passed' : ', failed'
  return `${rubric}${step === null ? '' : ` on step ${step}`}: ${mark}${verdict} (${creditText({ author, proposedBy, review })}${kind === 'model' ? ', model-labelled' : ''})`
}

const WRITER_KINDS = { recorded: 'recorded', replayed: 'in a replay', teacher: 'as a teacher' }

const writerText = (writer: NonNullable<Shown['source']['writers']>[number]): string =>
  `${creditText(writer)}: ${counted(writer.steps.length, 'turn')}, ${WRITER_KINDS[writer.kind]}`

/** A line for each run of steps that are masked alike. */
function maskLines(turns: Shown['turns']): string[] {
  const runs: { first: number; last: number; said: string }[] = []
  for (const { step, masks } of turns.filter(({ train }) => !train)) {
    const said = masks
      .map(({ filter, reason }) => `${FILTERS[filter as FilterId].label}. ${reason}`)
      .join(' ')
    const before = runs.at(-1)
    if (before?.said === said && before.last === step - 1) before.last = step
    else runs.push({ first: step, last: step, said })
  }
  return runs.map((run) => `${sentenceCase(stepsNamed(run))}: ${run.said}`)
}

function Provenance({ shown: { source, row, turns, reward, weight } }: { shown: Shown }): ReactNode {
  const credit = row.advantage !== undefined && [
    `reward ${reward} · advantage ${advantageText(row.advantage)} · weight 1/${whole(1 / (weight ?? 1))}`,
  ]
  const facts = Object.entries({
    Task: [source.task],
    Author: source.writers?.map(writerText) ?? (source.author === null ? [] : [source.author]),
    Outcome:
      source.outcome && source.outcomeSource
        ? [`${source.outcome}, ${SOURCE_WORDS[source.outcomeSource]}`]
        : [],
    Credit: credit || [],
    Grades: source.grades.map(gradeText),
    Masked: maskLines(turns),
  })
  return (
    <dl className={styles.facts}>
      {facts.map(
        ([name, lines]) =>
          lines.length > 0 && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{lines.join('\n')}</dd>
            </div>
          ),
      )}
    </dl>
  )
}

function SequenceChoice({ highlight: { label, sequences } }: Pick<Shown, 'highlight'>): ReactNode {
  const [{ sequence }, set] = useParams()
  if (label)
    return (
      <Segmented
        label="Reply"
        options={SIDES}
        value={Math.min(sequence, 1)}
        onChange={(next) => set({ sequence: next })}
      />
    )
  return (
    sequences > 1 && (
      <select
        aria-label="Sequence"
        value={sequence}
        onChange={({ target }) => set({ sequence: Number(target.value) })}
      >
        {Array.from({ length: sequences }, (_, index) => (
          <option key={index} value={index}>
            Sequence {index + 1} of {sequences}
          </option>
        ))}
      </select>
    )
  )
}

/** One example as its trainer gets it, and where it comes from. */
export function Preview({ build, index }: { build: ServedBuild; index: number }): ReactNode {
  const [[{ sequence }, set], router] = [useParams(), useRouter()]
  const {
    data: shown,
    error,
    isPlaceholderData,
  } = useQuery(
    useTRPC().datasets.preview.queryOptions(
      { id: build.id, index, sequence },
      { placeholderData: keepPreviousData, staleTime: Infinity },
    ),
  )
  const isRejected = shown?.highlight.label === 'rejected'
  const log = (isRejected && shown.rejectedLog) || shown?.row.log
  const href = shown && log && callHref(build, log, { lane: shown.source.lane, call: shown.call })
  useCommands('Example', [
    { title: 'Open it in the inspector', keys: 'o', run: () => href && router.push(href) },
    {
      title: 'Next sequence, or the other reply',
      keys: 's',
      run: () => set({ sequence: (sequence + 1) % (shown?.highlight.sequences ?? 1) }),
    },
  ])
  if (!shown || !href) return error ? <ErrorNotice error={error} /> : <Loading what="the example" />
  const { row, source, highlight } = shown
  return (
    <>
      <Toolbar>
        <Link href={href} prefetch={false} className="truncate" title="Open it in the inspector">
          {source.name}
        </Link>
        <OutcomeBadge outcome={source.outcome} />
        {row.category && <Badge>{row.category}</Badge>}
        {row.split === 'validation' && <Badge tone="fold">validation</Badge>}
        <span className="spacer" />
        <SequenceChoice highlight={highlight} />
      </Toolbar>
      <div
        key={`${row.index} ${sequence}`}
        className={styles.preview}
        role="region"
        aria-label="Example"
        aria-busy={isPlaceholderData}
        tabIndex={0}
      >
        <Provenance shown={shown} />
        <Spans spans={highlight.spans} />
      </div>
      <p className={styles.legend}>
        <mark>{highlight.label ?? 'trained'}</mark>
        <span className="truncate">
          {highlight.exact
            ? `${whole(highlight.trainedTokens)} of ${counted(highlight.tokens, 'token')}, by ${build.recipe.output.tokenizer}`
            : `${whole(highlight.tokens, 'estimated')} tokens in all. Name a tokenizer in the recipe to see its own template.`}
        </span>
      </p>
    </>
  )
}
