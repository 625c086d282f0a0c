import { estimateTokens } from '@/server/common/tokens'
import { measure, type Log } from '@/server/engine/log'
import { record, str } from '@/server/formats/chat/json'
import { askedLogOf } from '@/server/live/record/asked'
import type { Store } from '@/server/store/store'
import { ownOpsArm, recordedArm, simulatedArm, type BareLog } from './shared/arm'
import type { LiveBill } from './shared/live-bill'
import { savingOf } from './shared/recommendation'
import { withoutText } from './stored'

/** A saving sets one simulation against another, so that an error of the prediction is not counted as saved. */
function billOf(run: BareLog, asked: Log | undefined): LiveBill {
  const { calls, totals } = recordedArm(run, {}).analysis
  const answered = calls.filter(({ event }) => event.status === 'ok')
  const predicted = ownOpsArm(run, {}).figures.cost
  const other = asked
    ? ownOpsArm(
        { ...run, skeleton: measure(asked, estimateTokens, run.skeleton), facts: [], repeats: [] },
        {},
      )
    : simulatedArm(run, { keepOps: true }, { strategy: 'payback' })
  const otherwise = other.figures.cost
  return {
    calls: answered.length,
    recorded: totals.cost ?? null,
    recordedSource: answered.every(
      ({ promptSource, cachedSource }) => promptSource === 'recorded' && cachedSource === 'recorded',
    )
      ? 'recorded'
      : 'estimated',
    predicted,
    isPriceAssumed: run.defaults.pricesFrom === 'constant',
    isEdited: asked !== undefined,
    setting: str(record(asked?.header.extra?.live).setting),
    otherwise,
    saving: asked ? savingOf(predicted, otherwise) : savingOf(otherwise, predicted),
  }
}

export const storedBill = async (store: Store, id: string): Promise<LiveBill> =>
  billOf(await withoutText(store, id), await askedLogOf(store, id))
