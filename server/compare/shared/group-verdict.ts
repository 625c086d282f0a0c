import { least } from 'd3-array'
import { counted, dollars } from '@/server/common/figures'
import type { IntervalEstimate } from '@/server/common/stats/bootstrap'
import { excludesZero } from './estimates'
import type { GroupComparison, Pair } from './groups'
import { holdoutVerdict } from './holdout'

/** A difference whose interval holds zero counts as none. */
const clear = (difference: IntervalEstimate | null): number =>
  difference && excludesZero(difference) ? difference.mean : 0

/** With no cost, a group can be best only by what it solves. */
function gainText({ differences: { cost } }: Pair): string {
  if (!cost) return 'solves more than'
  return cost.mean <= 0
    ? `saves ${dollars(Math.abs(cost.mean))} a task against`
    : `costs ${dollars(cost.mean)} a task more than`
}

function riskText({ differences: { resolveRate }, flips }: Pair): string {
  if (!resolveRate) return 'no outcome shows whether it solves as many'
  const flipped = (way: string): number => flips.filter(({ direction }) => direction === way).length
  return `it loses ${counted(flipped('lost'), 'task')} and gains ${flipped('gained')}`
}

/**
 * Which group of recorded runs is best, what it saves and what it risks: the one that clearly solves the most, and
 * of those the one that is clearly cheapest. Nothing where no group shares a task with the baseline.
 */
export function groupVerdict(comparison: GroupComparison): string | undefined {
  if (comparison.randomised) return holdoutVerdict(comparison)
  const {
    groups: [baseline],
    pairs,
  } = comparison
  const paired = pairs.filter(({ tasks }) => tasks > 0)
  if (!baseline || paired.length === 0) return undefined
  const order = (a: Pair | undefined, b: Pair | undefined): number =>
    clear(b?.differences.resolveRate ?? null) - clear(a?.differences.resolveRate ?? null) ||
    clear(a?.differences.cost ?? null) - clear(b?.differences.cost ?? null)
  const best = least(paired, order)
  if (best && order(best, undefined) < 0)
    return `${best.group} is best: over ${counted(best.tasks, 'shared task')} it ${gainText(best)} ${baseline.name}, and ${riskText(best)}.`
  return paired.every((pair) => order(pair, undefined) > 0)
    ? `${baseline.name} is best: on shared tasks, each other group clearly solves fewer or costs more.`
    : `No group is clearly better than ${baseline.name}: on shared tasks, none clearly solves more or costs less.`
}
