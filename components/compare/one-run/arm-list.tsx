import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { OutcomeBadge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { ErrorNotice } from '@/components/ui/states'
import {
  armText,
  FEWEST_ARMS,
  MOST_ARMS,
  parseArm,
  withStrategy,
  type ArmSpec,
} from '@/server/compare/shared/spec'
import { priceOf } from '@/server/engine/analysis'
import { simulationInputOf } from '@/server/engine/simulation'
import { settingText, STRATEGIES, type Setting } from '@/server/engine/strategies'
import { useCommands } from '../../ui/commands'
import { Glyph } from '../chart'
import styles from '../compare.module.css'
import { compareHref, type CompareParamsPatch } from '../params'
import { StrategyOptions } from '../strategy-options'
import { TermsForm } from '../terms-form'
import { UseThis } from '../use-this'
import { useComparison } from './comparison'
import { ParamForm } from './param-form'
import type { ShownArm } from './sides'
import { SummaryWriter } from './summary-writer'

type Option = readonly [value: string, label: string]

/** The recorded logs that an arm can be, by the title of their group. */
function useRecordedOptions(): [string, Option[]][] {
  const { view } = useComparison()
  const peers = useQuery(useTRPC().compare.sameTask.queryOptions({ id: view.id })).data ?? []
  const option = (id: string, label: string): Option => [
    armText({ kind: 'recorded', id: id === view.id ? undefined : id }),
    label,
  ]
  const outcomes = { success: 'solved', failure: 'failed' }
  return [
    [
      'This run',
      [
        option(view.runId, 'as recorded'),
        ...view.branches.map(({ id, name }) => option(id, `branch: ${name}`)),
      ],
    ],
    [
      'Other runs of the task',
      peers.map(({ id, name, model, strategy, outcome }) =>
        option(id, [name, model, strategy, outcome && outcomes[outcome]].filter(Boolean).join(' · ')),
      ),
    ],
  ]
}

function ShadowLink({ setting }: { setting: Setting }): ReactNode {
  const { view, terms, choices } = useComparison()
  const query = {
    ...{ side: 'replay', replay: 'shadow', strategy: settingText(setting), budget: `${terms.budget}` },
    ...(choices.lane && { lane: choices.lane }),
  }
  return (
    <Link className={styles.onward} href={`/runs/${view.id}?${new URLSearchParams(query)}`} prefetch={false}>
      Confirm by shadow replay
    </Link>
  )
}

function ArmCard({ side, recorded }: { side: ShownArm; recorded: [string, Option[]][] }): ReactNode {
  const { sides, setArms, choices } = useComparison()
  const { spec, letter, look } = side
  const put = (...specs: ArmSpec[]): void =>
    setArms(sides.flatMap((each) => (each === side ? specs : each.spec)))
  const choose = (text: string): void => {
    const next = parseArm(text)
    const keeps = next.kind === 'simulated' && spec.kind === 'simulated'
    put(keeps ? { kind: 'simulated', setting: withStrategy(spec.setting, text) } : next)
  }
  const value = spec.kind === 'recorded' ? armText(spec) : spec.setting.strategy
  const isUnlisted =
    spec.kind === 'recorded' && !recorded.some(([, options]) => options.some(([each]) => each === value))
  return (
    <section aria-label={`Arm ${letter}`} className={styles.section}>
      <div className={styles.row}>
        <Glyph look={look} />
        <h2>{letter}</h2>
        <select
          aria-label={`What arm ${letter} is`}
          title={side.arm?.simulation?.strategy.description}
          value={value}
          onChange={({ target }) => choose(target.value)}
        >
          {isUnlisted && <option value={value}>{side.title}</option>}
          <StrategyOptions value={spec.kind === 'simulated' ? value : undefined} />
          {recorded.map(
            ([label, options]) =>
              options.length > 0 && (
                <optgroup key={label} label={label}>
                  {options.map(([each, text]) => (
                    <option key={each} value={each}>
                      {each === value && spec.kind === 'recorded' && choices.groupOf.length > 0
                        ? side.title
                        : text}
                    </option>
                  ))}
                </optgroup>
              ),
          )}
        </select>
        <Button
          variant="quiet"
          aria-label={`Remove arm ${letter}`}
          disabled={sides.length <= FEWEST_ARMS}
          onClick={() => put()}
        >
          ✕
        </Button>
      </div>
      <ErrorNotice error={side.error} />
      {!side.arm && !side.error && (
        <p role="status" className="muted">
          Loading…
        </p>
      )}
      {spec.kind === 'simulated' && side.error && STRATEGIES.some(({ name }) => name === value) && (
        <Button onClick={() => put(parseArm(value))}>Use its defaults</Button>
      )}
      {spec.kind === 'simulated' && side.arm?.simulation && (
        <>
          <ParamForm
            simulation={side.arm.simulation}
            setting={spec.setting}
            onChange={(setting) => put({ kind: 'simulated', setting })}
          />
          <SummaryWriter
            simulation={side.arm.simulation}
            spec={spec}
            writing={side.writing}
            onJob={(job) => put({ ...spec, job })}
          />
          <div className={styles.row}>
            <ShadowLink setting={spec.setting} />
            <span className="spacer" />
            <UseThis setting={spec.setting} budget={choices.budget} />
          </div>
        </>
      )}
    </section>
  )
}

const BACK = { run: null, arm: null, groupOf: null } satisfies CompareParamsPatch

/** The side bar: the run, the terms that all arms share, and each arm's settings. */
export function ArmList(): ReactNode {
  const { view, base, sides, choices, set, setArms } = useComparison()
  const recorded = useRecordedOptions()
  const specs = sides.map(({ spec }) => spec)
  const add = (): void => {
    const used = specs.map((spec) => spec.kind === 'simulated' && spec.setting.strategy)
    const next = STRATEGIES.find(
      ({ name, inPlace, usesBudget }) => (inPlace || usesBudget) && !used.includes(name),
    )
    if (next && specs.length < MOST_ARMS) setArms([...specs, parseArm(next.name)])
  }
  const changeRun = (): void =>
    set(
      {
        run: null,
        groupOf: null,
        view: 'run',
        call: null,
        lane: null,
        arm: specs.map((spec) => armText(withoutJob(spec.kind === 'recorded' ? { kind: 'recorded' } : spec))),
      },
      'push',
    )
  // Written summaries belong to the ranges that one budget and profile gave.
  const changeTerms = (change: CompareParamsPatch): void =>
    set(
      'price' in change || choices.arm.length === 0
        ? change
        : { ...change, arm: specs.map(withoutJob).map(armText) },
    )
  useCommands('Arms', [
    { title: 'Add an arm', keys: 'a', run: add },
    {
      title: 'Remove the last arm',
      keys: 'Shift+a',
      run: () => specs.length > FEWEST_ARMS && setArms(specs.slice(0, -1)),
    },
    { title: 'Choose another run', keys: 'r', run: changeRun },
  ])
  return (
    <div className={styles.side}>
      <div className={styles.section}>
        {choices.groupOf.length > 0 && (
          <Link
            className={styles.onward}
            href={compareHref({ ...choices, ...BACK, view: choices.evaluation ? 'tasks' : 'many' })}
            prefetch={false}
          >
            ← The tasks that flipped
          </Link>
        )}
        <div className={styles.row}>
          <Link className={styles.runName} href={`/runs/${view.id}`} prefetch={false} title={view.name}>
            {view.name}
          </Link>
          <OutcomeBadge outcome={view.header.outcome} />
          <span className="spacer" />
          <Button variant="quiet" hint="r" onClick={changeRun}>
            Change
          </Button>
        </div>
      </div>
      <TermsForm
        choices={choices}
        defaults={base.defaults}
        usualPrice={priceOf(base.defaults.prices, base.skeleton.lanes[0]?.model ?? '')}
        hasOps={simulationInputOf(base.skeleton, false, base.partial).undone}
        onChange={changeTerms}
      />
      {sides.map((side) => (
        <ArmCard key={side.letter} side={side} recorded={recorded} />
      ))}
      <div className={styles.footer}>
        <Button hint="a" disabled={sides.length >= MOST_ARMS} onClick={add}>
          Add an arm
        </Button>
      </div>
    </div>
  )
}

const withoutJob = (spec: ArmSpec): ArmSpec =>
  spec.kind === 'simulated' ? { kind: 'simulated', setting: spec.setting } : spec
