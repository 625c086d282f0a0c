import dynamic from 'next/dynamic'
import { useMemo, type ReactNode } from 'react'
import { stepOf, type Profiled } from '@/server/engine/analysis'
import { suggestPoints } from '@/server/engine/edits'
import { stepsNamed } from '@/server/engine/log'
import { Needs, useMay } from '../access/role'
import { CountsFor } from '../datasets/counts-for'
import { useRun } from '../inspector/run-state'
import { Button } from '../ui/button'
import { useCommands } from '../ui/commands'
import { Loading } from '../ui/states'
import { DiscardedSection } from './discarded-section'
import { HistorySection } from './history-section'
import { LabelButton } from './label-button'
import { Proposals } from './proposals'
import { RefineSection } from './refine-section'
import styles from './teach.module.css'
import { TeacherSection } from './teacher-section'
import type { Drafting } from './use-draft'

// Its fields bring the strategies and their schemas, which the timeline should not wait for.
const VerifySection = dynamic(
  () => import('../evaluation/verify-section').then((module) => module.VerifySection),
  {
    loading: () => null,
  },
)

// The editor brings the tokenizer with it, which a reader who never edits should not have to load.
const CallEditor = dynamic(() => import('./call-editor'), {
  ssr: false,
  loading: () => <Loading what="the editor" />,
})

const MOST_SUGGESTIONS = 8

function Suggestions({ drafting }: { drafting: Drafting }): ReactNode {
  const { run, lane, findings, budget, select } = useRun()
  const points = useMemo(
    () => suggestPoints(run, lane, findings, budget).slice(0, MOST_SUGGESTIONS),
    [run, lane, findings, budget],
  )
  const take = (point: (typeof points)[number] | undefined): void => {
    if (!point) return
    select(point.call)
    drafting.start(point.kind, point.afterStep)
  }
  useCommands('Suggestions', [
    { title: 'Inject at the first suggested point', keys: '.', run: () => take(points[0]) },
  ])
  return (
    <section aria-label="Suggested points">
      <h2>Suggested points</h2>
      {points.length === 0 && (
        <p>
          No finding calls for one
          {budget === undefined ? ', and the run has no budget' : ', nor does the budget'}.
        </p>
      )}
      <ul className={styles.list}>
        {points.map((point) => (
          <li key={point.afterStep}>
            <button type="button" onClick={() => take(point)}>
              <code>{point.kind}</code> after step {point.afterStep}
            </button>
            <span className="muted truncate">{point.reason}</span>
          </li>
        ))}
      </ul>
      <LabelButton rubric="no-action" title="No action needed" keys="-" />
    </section>
  )
}

export function InjectPanel({
  drafting,
  onPreview,
}: {
  drafting: Drafting
  onPreview: (preview: Profiled | undefined) => void
}): ReactNode {
  const { id, view, run, call, model, params } = useRun()
  const { steps } = params
  const step = stepOf(run, call)
  if (!useMay('teacher')) {
    return (
      <>
        <Needs role="teacher" to="edit a run" />
        <div className={styles.choices}>{id !== view.runId && <HistorySection />}</div>
      </>
    )
  }
  if (drafting.written) return <CallEditor {...drafting} written={drafting.written} onPreview={onPreview} />
  const hasArchive = model.ranges.some(({ compaction }) => compaction.event.cause === 'manage_context')
  return (
    <div>
      <Proposals drafting={drafting} />
      <div className={styles.choices}>
        <DiscardedSection drafting={drafting} />
        <CountsFor />
        <VerifySection />
        <RefineSection drafting={drafting} />
        <section aria-label="Inject">
          <h2>Inject {step !== undefined && <span>after step {step}</span>}</h2>
          <div className={styles.buttons}>
            <Button
              variant={steps ? 'primary' : 'plain'}
              hint="i"
              disabled={!steps && step === undefined}
              onClick={() => drafting.start('compress')}
            >
              {steps ? `Compress ${stepsNamed({ first: steps.from, last: steps.to })}` : 'compress'}
            </Button>
            <Button hint="⇧I" disabled={step === undefined} onClick={() => drafting.start('manage_context')}>
              manage_context
            </Button>
            {hasArchive && (
              <Button hint="q" disabled={step === undefined} onClick={() => drafting.start('query_memory')}>
                query_memory
              </Button>
            )}
          </div>
          <p>
            Drag across the timeline to choose a range. Saving makes a branch, and the recorded run never
            changes.
          </p>
        </section>
        <Suggestions drafting={drafting} />
        {id !== view.runId && <HistorySection />}
        <TeacherSection />
      </div>
    </div>
  )
}
