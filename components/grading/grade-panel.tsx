import { skipToken, useQuery } from '@tanstack/react-query'
import type { ComponentProps, ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { useTRPC } from '@/components/trpc'
import { Toolbar } from '@/components/ui/pane'
import { Empty, ErrorNotice, Loading } from '@/components/ui/states'
import { useStored } from '@/components/ui/use-stored'
import type { CompressionRange } from '@/server/charts/timeline/model'
import { compactionName, sentenceCase, stepOf } from '@/server/engine/analysis'
import { stepsNamed } from '@/server/engine/log'
import type { Rubric } from '@/server/grading/shared/rubrics'
import { useRun, type RunState } from '../inspector/run-state'
import { EarlierVersions, EarlierVersionsNotice } from './earlier-versions'
import { GradeForm } from './grade-form'
import { GradeRecord } from './grade-record'
import styles from './grading.module.css'
import { latestVersions, RubricSelect, versionKey } from './rubric-select'
import { useAuthor } from './use-author'

const callTitle = ({ compaction }: CompressionRange): string =>
  `${sentenceCase(compactionName(compaction))} · ${stepsNamed(compaction.span)}`

/** What the selection stands for under a rubric. Nothing if the lane has no such thing. */
function subjectOf(
  { model: { ranges }, column, call, run }: RunState,
  { appliesTo }: Rubric,
): { title: string; target?: number } | undefined {
  if (appliesTo === 'run') return { title: 'The whole run' }
  if (appliesTo === 'step') {
    const target = call?.event.reply
    return target === undefined ? undefined : { title: `Step ${stepOf(run, call)}`, target }
  }
  const range =
    ranges.findLast(({ at }) => at <= column + 1) ??
    ranges.find(({ compaction }) => compaction.event.origin === 'edit') ??
    ranges[0]
  return range && { title: callTitle(range), target: range.compaction.event.id }
}

function CallSelect({ target }: { target: number | undefined }): ReactNode {
  const { model, select } = useRun()
  const { ranges, columns } = model
  const choose = (index: number): void => {
    const call = columns[Math.min(ranges[index]?.at ?? 0, columns.length - 1)]?.call
    if (call) select(call.event.id)
  }
  return (
    <select
      aria-label="Memory call"
      className="spacer"
      value={ranges.findIndex(({ compaction }) => compaction.event.id === target)}
      onChange={(event) => choose(Number(event.target.value))}
    >
      {ranges.map((range, index) => (
        <option key={index} value={index}>
          {callTitle(range)}
        </option>
      ))}
    </select>
  )
}

/** The grade carries the anchor of its subject, so that it finds it again after an edit made elsewhere. */
function NumberedForm({
  target,
  ...form
}: ComponentProps<typeof GradeForm> & { target: number | undefined }): ReactNode {
  const {
    id,
    view: { revision },
  } = useRun()
  const asked = target === undefined ? skipToken : { id, revision, target }
  const anchor =
    useQuery(useTRPC().grades.anchor.queryOptions(asked, { staleTime: Infinity })).data ?? undefined
  return <GradeForm {...form} seen={target === undefined ? undefined : { revision, anchor }} />
}

export function GradePanel(): ReactNode {
  const state = useRun()
  const { id, view } = state
  const trpc = useTRPC()
  const author = useAuthor()
  const grades = useQuery(trpc.grades.list.queryOptions({ id, revision: view.revision }))
  const versions = useQuery(trpc.rubrics.list.queryOptions())
  const withheld = useQuery(trpc.grades.withheld.queryOptions({ id })).data ?? 0
  const [chosen, choose] = useStored<string>('rubric')
  const error = grades.error ?? versions.error
  if (!grades.data || !versions.data || author === undefined)
    return error ? <ErrorNotice error={error} /> : <Loading what="grades" />

  // An older version stays on offer where a grade answers it.
  const used = new Set(
    grades.data.map(({ rubric, rubricVersion }) => versionKey({ id: rubric, version: rubricVersion })),
  )
  const latest = latestVersions(versions.data)
  const rubrics = versions.data.filter(
    (each) => each.appliesTo !== 'pair' && (latest.includes(each) || used.has(versionKey(each))),
  )
  const rubric = rubrics.find((each) => versionKey(each) === chosen) ?? latest[0]
  if (!rubric) return null
  const subject = subjectOf(state, rubric)
  const target = subject?.target
  const given = grades.data.filter(
    (grade) =>
      grade.target === (target ?? null) &&
      grade.rubric === rubric.id &&
      grade.rubricVersion === rubric.version,
  )
  const earlier = <EarlierVersions rubrics={versions.data} />
  const record = <GradeRecord rubric={rubric} grades={given} withheld={withheld} />
  const slot = JSON.stringify([author, id, target, versionKey(rubric)])
  return (
    <>
      <Toolbar>
        {subject &&
          (rubric.appliesTo === 'memory-call' ? (
            <CallSelect target={target} />
          ) : (
            <h2 className="spacer">{subject.title}</h2>
          ))}
        <RubricSelect rubrics={rubrics} value={rubric} onChange={(next) => choose(versionKey(next))} />
      </Toolbar>
      <EarlierVersionsNotice />
      {subject ? (
        <Needs
          role="teacher"
          to="grade"
          otherwise={
            <div className={styles.comments} tabIndex={0}>
              {given.length + withheld === 0 ? <Empty title="No grades yet" /> : record}
              {earlier}
            </div>
          }
        >
          <NumberedForm
            key={slot}
            target={target}
            slot={slot}
            title={`${subject.title} of ${view.name}`}
            rubric={rubric}
            saved={given.find(({ mine, ruling }) => mine && !ruling)}
            writeOf={(said) => ({
              kind: 'grade',
              input: { id, target, rubric: rubric.id, rubricVersion: rubric.version, ...said },
            })}
          >
            {record}
            {earlier}
          </NumberedForm>
        </Needs>
      ) : (
        <>
          <Empty title="Nothing to grade yet">
            {rubric.appliesTo === 'step'
              ? 'Select a call that has a reply.'
              : 'This lane has no memory call. Inject one, or choose a rubric for a step or a run.'}
          </Empty>
          {earlier}
        </>
      )}
    </>
  )
}
