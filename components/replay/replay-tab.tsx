import { useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { attempt } from '@/components/compare/attempt'
import { JobView } from '@/components/jobs/job-view'
import { useTabValue } from '@/components/jobs/use-tab-value'
import { useTRPC } from '@/components/trpc'
import { useRouter } from '@/components/ui/link'
import { Toolbar } from '@/components/ui/pane'
import { Segmented } from '@/components/ui/segmented'
import { ErrorNotice, Notice } from '@/components/ui/states'
import { stepOf } from '@/server/engine/analysis'
import { configure, parseSetting, type Setting } from '@/server/engine/strategies'
import type { ReplayedPlace } from '@/server/replay/replay-step'
import type { ReplayResult } from '@/server/replay/results'
import { useRun } from '../inspector/run-state'
import { useCommands } from '../ui/commands'
import { MODES, OrderForm, type Mode } from './order-form'
import { ReplayPanel } from './replay-panel'
import styles from './replay.module.css'
import { ResultView } from './result-view'
import { useResults } from './use-results'

/** Throws a `UserError` for a setting that no strategy takes. */
function settingOf(text: string | null): Setting | undefined {
  if (!text) return undefined
  const setting = parseSetting(text)
  configure(setting)
  return setting
}

interface StartProps {
  readonly mode: Mode
  /** What the last replay of this log was asked. */
  readonly asked: ReplayResult['asked']
  readonly onStarted: (jobId: string) => void
}

function Start({ mode, asked, onStarted }: StartProps): ReactNode {
  const { id, view, run, lane, call, params } = useRun()
  const { value: setting, error } = attempt(() => settingOf(params.strategy))
  const [fromTask, setFromTask] = useState(false)
  const step = stepOf(run, call)
  const chooses = mode === 'continue' && id === view.runId && step !== undefined
  // A link that names a strategy comes from its simulation, whose cache figures are the question.
  const preset = setting && { setting, budget: params.budget || undefined, actions: false }
  const points = [
    { value: false, label: `After step ${step}` },
    { value: true, label: 'From the task' },
  ]
  return (
    <OrderForm
      mode={mode}
      target={{ id, lane, afterStep: chooses && !fromTask ? step : undefined }}
      preset={{ ...asked, ...preset }}
      onStarted={onStarted}
    >
      <ErrorNotice error={error} />
      {chooses && (
        <Segmented label="Where to go on" options={points} value={fromTask} onChange={setFromTask} />
      )}
    </OrderForm>
  )
}

/** One job at a time, which is found again after a reload: while it runs, and on this tab also once it has failed. */
function SetPanel({ mode }: { mode: Mode }): ReactNode {
  const { id, select } = useRun()
  const trpc = useTRPC()
  const queries = useQueryClient()
  const active = useQuery(trpc.replay.active.queryOptions({ id }, { refetchOnMount: 'always', gcTime: 0 }))
  const [jobId, setStarted] = useTabValue(`job replay ${id}`)
  const follow = useEffectEvent(setStarted)
  useEffect(() => {
    if (active.data) follow(active.data)
  }, [active.data])
  const stored = useResults()?.[mode]
  const onDone = (): void =>
    void queries.invalidateQueries(trpc.replay.results.queryFilter()).then(() => setStarted(undefined))
  if (jobId) return <JobView id={jobId} onDone={onDone} onDismiss={() => setStarted(undefined)} />
  return (
    <div className={styles.panel}>
      {stored && (
        <>
          {!stored.current && <Notice tone="warning">This was measured before the log last changed.</Notice>}
          <ResultView result={stored.result} onCall={stored.current ? select : undefined} />
          <h3 className={styles.step}>Replay again</h3>
        </>
      )}
      <Needs role="teacher" to="replay">
        <Start key={mode} mode={mode} asked={stored?.result.asked} onStarted={setStarted} />
      </Needs>
    </div>
  )
}

export function ReplayTab({ onAutoStart }: { onAutoStart: (() => void) | undefined }): ReactNode {
  const { id, run, lane, call, params, set, select } = useRun()
  const router = useRouter()
  const show = ({ branchId, call: replayed }: ReplayedPlace): void => {
    if (branchId !== id)
      router.push(`/runs/${branchId}?side=replay${replayed === undefined ? '' : `&call=${replayed}`}`)
    else if (replayed !== undefined) select(replayed)
  }
  const options = [{ value: 'step', label: 'One step' }, ...MODES] as const
  useCommands(
    'Replay',
    options.map(({ value, label }) => ({
      title: `Replay mode: ${label}`,
      run: () => set({ replay: value }),
    })),
  )
  return (
    <>
      <Toolbar>
        <Segmented
          label="Mode"
          options={options}
          value={params.replay}
          onChange={(replay) => set({ replay })}
        />
      </Toolbar>
      {params.replay === 'step' ? (
        <ReplayPanel
          logId={id}
          onAutoStart={onAutoStart}
          lane={lane}
          afterStepNumber={stepOf(run, call)}
          onReplayed={show}
        />
      ) : (
        <SetPanel key={id} mode={params.replay} />
      )}
    </>
  )
}
