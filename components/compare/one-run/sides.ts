import { recordedArm, simulatedArm, type Arm, type BareLog } from '@/server/compare/shared/arm'
import { lookAt, type SeriesStyle } from '@/server/compare/shared/charts/look'
import { armLetter, MOST_ARMS, parseArm, type ArmSpec } from '@/server/compare/shared/spec'
import type { Chosen, SimulateOptions } from '@/server/engine/simulation'
import { settingText } from '@/server/engine/strategies'
import { attempt } from '../attempt'
import type { Followed } from '../job'
import type { LoadedLog } from './use-logs'

export type ArmSummaries = NonNullable<SimulateOptions['summaries']>

const USUAL_ARMS = ['recorded', 'mask', 'summarize']

/** An arm as the page shows it. It has no `arm` while its log loads, or if it has an error. */
export interface ShownArm {
  readonly spec: ArmSpec
  readonly letter: string
  readonly title: string
  readonly look: SeriesStyle
  readonly arm: Arm | undefined
  readonly labels: readonly string[] | undefined
  readonly writing: Followed<ArmSummaries> | undefined
  readonly error: { readonly message: string } | undefined
}

export type ReadySide = ShownArm & { readonly arm: Arm }

export const isReady = (side: ShownArm): side is ReadySide => side.arm !== undefined

export const nameOf = ({ letter, title }: Pick<ShownArm, 'letter' | 'title'>): string =>
  `${letter} ${title}`.trim()

/** A link with one arm gets the recorded run beside it. Text that is no setting becomes an unknown strategy. */
export function specsOf(texts: readonly string[]): ArmSpec[] {
  const some =
    texts.length > 1 ? texts : texts[0] && texts[0] !== 'recorded' ? ['recorded', ...texts] : USUAL_ARMS
  return some
    .slice(0, MOST_ARMS)
    .map((text) => attempt(() => parseArm(text)).value ?? { kind: 'simulated', setting: { strategy: text } })
}

function titleOf({ view }: Partial<LoadedLog>, base: BareLog, groupOf: readonly string[]): string {
  if (!view) return 'recorded'
  const group = groupOf.find((each) => each.startsWith(`${view.id}:`))
  if (group) return group.slice(view.id.length + 1)
  if (view.id !== view.runId) return `branch: ${view.name}`
  return view.id === base.id ? 'recorded' : `run: ${view.name}`
}

export function sideOf(
  spec: ArmSpec,
  index: number,
  {
    base,
    logs,
    chosen,
    groupOf,
  }: { base: BareLog; logs: ReadonlyMap<string, LoadedLog>; chosen: Chosen; groupOf: readonly string[] },
  writing: Followed<ArmSummaries> | undefined,
): ShownArm {
  const loaded = logs.get((spec.kind === 'recorded' && spec.id) || base.id)
  const side = { spec, letter: armLetter(index), look: lookAt(index), labels: loaded?.labels, writing }
  if (spec.kind === 'recorded')
    return {
      ...side,
      title: titleOf(loaded ?? {}, base, groupOf),
      arm: loaded?.log && recordedArm(loaded.log, chosen),
      error: loaded?.error,
    }
  const { value, error } = attempt(() =>
    simulatedArm(base, chosen, spec.setting, writing?.job?.result ?? undefined),
  )
  return { ...side, title: settingText(spec.setting), arm: value, error }
}
