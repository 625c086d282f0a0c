import { sum } from 'd3-array'
import type { RunFilter } from '@/server/runs/shared/run-query'
import type { Store } from '@/server/store/store'
import { matchingRunIds } from '@/server/store/table/filter'
import { readLogs } from '@/server/store/table/page'
import { effectsOf, isDearer, type SimulatedRun } from './rank-remedies'
import { sliceReader, takesIn } from './shared/bill-figure'
import type { ShownFigure } from './shared/shown-figure'
import { eachRolledUp, type RolledUpRun } from './store/roll-ups'

/** One run's part of a figure. */
interface RunShare {
  readonly id: string
  readonly value: number
  /** For a part of the window: the number of the item that weighs most in it. */
  readonly item?: number | undefined
}

export interface RunBehind extends RunShare {
  readonly name: string
  readonly model: string | null
  /** ISO 8601. */
  readonly startedAt: string | null
}

function shareReader(
  figure: Exclude<ShownFigure, { kind: 'remedy' }>,
): (run: RolledUpRun) => Omit<RunShare, 'id'> | undefined {
  if (figure.kind === 'bill') {
    const read = sliceReader(figure)
    return (run) =>
      takesIn(figure, 'folder', run.folder) && takesIn(figure, 'agent', run.agent)
        ? { value: sum(run.bill(), read) }
        : undefined
  }
  return (run) => {
    const contents = run.contents()
    const entries = figure.kind === 'fill' ? contents[figure.list] : contents.findings
    const entry = entries.find(([name]) => name === figure.name)
    return entry && { value: entry[1], item: figure.kind === 'fill' ? entry[2] : undefined }
  }
}

async function sharesOf(store: Store, ids: readonly string[], figure: ShownFigure): Promise<RunShare[]> {
  if (figure.kind === 'remedy') {
    const runs: SimulatedRun[] = []
    await eachRolledUp(store, ids, (run) => {
      const remedies = run.remedies()
      if (remedies?.base) runs.push({ id: run.id, format: run.format, ...remedies })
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
  await eachRolledUp(store, ids, (run) => {
    const share = read(run)
    if (share) shares.push({ id: run.id, ...share })
  })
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
  const rows = (await readLogs(store, [...shown.keys()])).flatMap(({ id, name, model, startedAt }) => {
    const share = shown.get(id)
    return share ? { ...share, name, model, startedAt: startedAt?.toISOString() ?? null } : []
  })
  return { rows, total: shares.length, value: sum(shares, ({ value }) => value) }
}
