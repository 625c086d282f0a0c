import { greatest, min } from 'd3-array'
import type { ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Empty, Loading } from '@/components/ui/states'
import { ownOpsArm, type BareLog } from '@/server/compare/shared/arm'
import { divergenceOf } from '@/server/compare/shared/divergence'
import { armText, type ArmSpec } from '@/server/compare/shared/spec'
import { Standings } from '@/server/compare/shared/standings'
import { MAIN_LANE } from '@/server/engine/log'
import type { RunView } from '@/server/runs/read'
import styles from '../compare.module.css'
import { useJobs } from '../job'
import { chosenOf, useChoices } from '../params'
import { ArmList } from './arm-list'
import { ComparisonContext, type ArmComparison } from './comparison'
import { Curves } from './curves'
import { Details } from './details'
import { FigureTable } from './figure-table'
import { RunPicker } from './run-picker'
import { isReady, sideOf, specsOf, type ArmSummaries } from './sides'
import { useLogs, type LoadedLog } from './use-logs'
import { useOptimum } from './use-optimum'

interface Props {
  readonly view: RunView
  readonly base: BareLog
  readonly logs: ReadonlyMap<string, LoadedLog>
  readonly specs: readonly ArmSpec[]
}

function Compared({ view, base, logs, specs }: Props): ReactNode {
  const [choices, set] = useChoices()
  const chosen = chosenOf(choices)
  const { skeleton } = base
  const own = ownOpsArm(base, chosen)
  const { terms } = own
  const hindsight = useOptimum(base, chosen, choices.spare)
  const writings = useJobs<ArmSummaries>(
    'summaries',
    specs.map((spec) => (spec.kind === 'simulated' ? spec.job : undefined)),
  )
  const sides = specs.map((spec, index) =>
    sideOf(spec, index, { base, logs, chosen, groupOf: choices.groupOf }, writings[index]),
  )
  const ready = sides.filter(isReady)
  const simulated = ready.flatMap(({ title, arm }) => (arm.simulation ? [[title, arm] as const] : []))
  const standings = new Standings(own, simulated, hindsight.best, choices.keepOps)
  const labels = new Map([...logs].flatMap(([id, log]) => (log.labels ? [[id, log.labels] as const] : [])))
  const lane = (skeleton.lanes.find(({ id }) => id === choices.lane) ?? skeleton.lanes[0])?.id ?? MAIN_LANE
  const longest =
    greatest(
      ready.map(({ arm }) => arm.callsIn(lane)),
      ({ length }) => length,
    ) ?? []
  const calls = longest.length
  const [first] = ready
  const partings = ready.map((side) =>
    first && side !== first ? divergenceOf(first.arm, side.arm, lane, labels) : undefined,
  )
  const divergence = min(partings, (call) => call)
  const within = (call: number): number => Math.max(0, Math.min(call, calls - 1))
  const comparison: ArmComparison = {
    ...{
      view,
      base,
      terms,
      standings,
      sides,
      ready,
      labels,
      lane,
      calls,
      divergence,
      partings,
      choices,
      set,
    },
    ...hindsight,
    numberAt: (index) => longest[index]?.number ?? index + 1,
    cursor: within(choices.call === null ? (divergence ?? calls) : choices.call - 1),
    setArms: (next) => set({ arm: next.map(armText) }),
    moveTo: (call) => set({ call: within(call) + 1 }),
  }
  return (
    <ComparisonContext value={comparison}>
      <div className={styles.split}>
        <ArmList />
        <div className={styles.stack}>
          {simulated.length > 0 && (
            <p role="status" aria-label="Best arm" className={styles.verdict}>
              {standings.verdict.sentence}
            </p>
          )}
          <Curves />
          <FigureTable />
          <Details />
        </div>
      </div>
    </ComparisonContext>
  )
}

function Chosen({ id }: { id: string }): ReactNode {
  const [choices, set] = useChoices()
  const specs = specsOf(choices.arm)
  const logs = useLogs(
    id,
    specs.map((spec) => (spec.kind === 'recorded' ? spec.id : undefined)),
  )
  const { view, log, error } = logs.get(id) ?? {}
  const hasCalls = log?.skeleton.events.some(({ kind }) => kind === 'call')
  if (view && log && hasCalls) return <Compared view={view} base={log} logs={logs} specs={specs} />
  if (!error && !(view && log)) return <Loading what="the run" />
  return (
    <Empty title={error ? 'This run cannot be opened' : 'This run holds no model call'}>
      {error ? <p role="alert">{error.message}</p> : <p>A strategy has nothing to work on.</p>}
      <Button onClick={() => set({ run: null }, 'push')}>Choose another run</Button>
    </Empty>
  )
}

export function OneRun(): ReactNode {
  const [{ run }] = useChoices()
  return run ? <Chosen key={run} id={run} /> : <RunPicker />
}
