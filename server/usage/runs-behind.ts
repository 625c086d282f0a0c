import { sum } from 'd3-array'
import type { RunFilter } from '@/server/runs/shared/run-query'
import type { Store } from '@/server/store/store'
import { matchingRunIds } from '@/server/store/table/filter'
import { readLogs } from '@/server/store/table/page'
import { effectsOf, isDearer, simulatedRun, type SimulatedRun } from './rank-remedies'
import { sliceReader, takesIn } from './shared/bill-figure'
import type { ShownFigure } from './shared/shown-figure'
import { countIn, tallyKey } from './shared/tallies'
import { eachRolledUp, readWindowFills, type RolledUpRun } from './store/roll-ups'

/** One run's part of a figure. */
interface RunShare {
  readonly id: string
  readonly value: number
}

export interface RunBehind extends RunShare {
  /** For a part of the window: the number of the item that weighs most in it. */
  readonly item?: number | undefined
  readonly name: string
  readonly model: string | null
  /** ISO 8601. */
  readonly startedAt: string | null
}

function shareReader(figure: Exclude<ShownFigure, { kind: 'remedy' }>): (run: RolledUpRun) => number {
  if (figure.kind === 'bill') {
    const read = sliceReader(figure)
    return ({ folder, agent, bill }) =>
      takesIn(figure, 'folder', folder) && takesIn(figure, 'agent', agent) ? sum(bill, read) : 0
  }
  const key = tallyKey(figure.kind === 'fill' ? figure.list : 'findings', figure.name)
  return ({ tallies }) => countIn(tallies, key)
}

/** By run. */
async function heaviestItems(
  store: Store,
  ids: string[],
  figure: ShownFigure,
): Promise<Map<string, number | undefined>> {
  if (figure.kind !== 'fill') return new Map()
  const fills = [...(await readWindowFills(store, ids))]
  return new Map(
    fills.map(([id, fill]) => [id, fill[figure.list].find(([name]) => name === figure.name)?.[2]]),
  )
}

async function sharesOf(store: Store, ids: readonly string[], figure: ShownFigure): Promise<RunShare[]> {
  if (figure.kind === 'remedy') {
    const runs: SimulatedRun[] = []
    await eachRolledUp(store, ids, ({ id, format, remedies }) => {
      if (remedies?.base) runs.push(simulatedRun(id, format, remedies))
    })
    return effectsOf(figure.id, runs)
      .filter((effect) => figure.of !== 'loss' || isDearer(effect))
      .map(({ run, saving, facts }) => ({
        id: run.id,
        value: { saving, risk: facts, loss: -saving }[figure.of],
      }))
  }
  const read = shareReader(figure)
  const shares: RunShare[] = []
  await eachRolledUp(store, ids, (run) => shares.push({ id: run.id, value: read(run) }))
  return shares
}

interface RunsBehindQuery {
  readonly filter: RunFilter
  readonly figure: ShownFigure
  readonly page: number
  readonly pageSize: number
}

/** A page of the runs that make up a figure, the largest part first. `value` is the figure, and `total` counts the runs. */
export async function runsBehind(
  store: Store,
  { filter, figure, page, pageSize }: RunsBehindQuery,
): Promise<{ rows: RunBehind[]; total: number; value: number }> {
  const shares = (await sharesOf(store, await matchingRunIds(store, filter), figure))
    .filter(({ value }) => value !== 0)
    .sort((a, b) => b.value - a.value || (a.id < b.id ? -1 : 1))
  const shown = new Map(
    shares.slice(page * pageSize, (page + 1) * pageSize).map((share) => [share.id, share]),
  )
  const items = await heaviestItems(store, [...shown.keys()], figure)
  const rows = (await readLogs(store, [...shown.keys()])).flatMap(({ id, name, model, startedAt }) => {
    const share = shown.get(id)
    return share
      ? { ...share, item: items.get(id), name, model, startedAt: startedAt?.toISOString() ?? null }
      : []
  })
  return { rows, total: shares.length, value: sum(shares, ({ value }) => value) }
}
