import { group, least } from 'd3-array'
import type { Log } from '@/server/engine/log'
import { claimsOf, copiesAmong, withCopies, type CallClaims } from '@/server/formats/copies'
import { holdersOf, sharedKeysOf, type CallHolder, type CallKeyRow } from '@/server/store/call-keys'
import { commitRun } from '@/server/store/commit'
import { loadLog, readPart } from '@/server/store/log-contents'
import { getLog, readBranches } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { untilCommitted } from './retry'

/*
 * A call that several of a project's runs hold counts in one of them, whatever the order in which they came.
 * formats/copies.ts says which calls are one, and which run is the first in line.
 */

/** A run with branches keeps the calls that it pays for, since an edit cannot stand in inherited history. */
const placeInLine = ({ pays, hasBranches, rank, logId }: CallHolder): string =>
  `${pays && hasBranches ? 0 : 1} ${rank} ${logId}`

const payerAmong = (holders: readonly CallHolder[]): CallHolder | undefined => least(holders, placeInLine)

/** Where a log holds a call twice, the first row of its key is the one that stays. */
export function rowsOf({ calls, rank }: CallClaims): CallKeyRow[] {
  const rows: CallKeyRow[] = []
  for (const { keys, isCopy } of calls)
    for (const key of keys) rows.push({ key, rank: '', pays: Number(!isCopy) })
  const lowest = least(rows, ({ key }) => key)
  if (lowest) rows[rows.indexOf(lowest)] = { ...lowest, rank }
  return rows
}

/** What is stored with a log, once its copies are marked. */
export function callKeysOf(log: Log): CallKeyRow[] | undefined {
  const claims = claimsOf(log)
  return claims && rowsOf(claims)
}

/** The keys, among those of some holders, that another run pays for. */
export function paidElsewhere(logId: string, rank: string, holders: readonly CallHolder[]): Set<string> {
  const keys = new Set<string>()
  for (const [key, all] of group(holders, ({ key }) => key)) {
    const before = all.find((holder) => holder.logId === logId)
    const own = { key, logId, pays: 0, hasBranches: 0, ...before, rank }
    if (payerAmong([own, ...all.filter((holder) => holder !== before)]) !== own) keys.add(key)
  }
  return keys
}

/** A run's log with the calls that other runs pay for marked as inherited. `absorbed` are about to become parts of it. */
export async function withPaidCalls(
  store: Store,
  logId: string,
  log: Log,
  absorbed: readonly string[] = [],
): Promise<Log> {
  const claims = claimsOf(log)
  if (!claims) return log
  const stored = await holdersOf(
    store,
    claims.calls.flatMap(({ keys }) => keys),
  )
  const holders = stored.filter((holder) => !absorbed.includes(holder.logId))
  const paid = paidElsewhere(logId, claims.rank, holders)
  return withCopies(
    log,
    copiesAmong(claims, (key) => paid.has(key)),
  )
}

const markAgain = (store: Store, runId: string): Promise<boolean> =>
  untilCommitted(async () => {
    const { edition } = await getLog(store, runId)
    const stored = await loadLog(store, runId)
    const trajectory = await withPaidCalls(store, runId, stored)
    if (trajectory === stored) return true
    const recorded = { trajectory, warnings: (await readPart(store, runId, 'head')).warnings }
    const branches = await readBranches(store, runId)
    const { prepareChange } = await import('./prepare')
    const { logs } = await prepareChange(store, { runId, recorded, branches, edited: new Set() })
    return (await commitRun(store, { runId, edition, logs, callKeys: callKeysOf(trajectory) })) || undefined
  })

/** Has each call with one of these keys count in exactly one run. It tokenizes the runs that change. */
export async function settleCalls(store: Store, keys: readonly string[]): Promise<void> {
  const wrong = new Set<string>()
  for (const holders of group(await holdersOf(store, keys), ({ key }) => key).values()) {
    const payer = payerAmong(holders)
    for (const holder of holders) if (Boolean(holder.pays) !== (holder === payer)) wrong.add(holder.logId)
  }
  for (const runId of wrong) await markAgain(store, runId)
}

/** Call it after runs were stored, deleted or restored. */
export const settleCallsOf = async (store: Store, logIds: readonly string[]): Promise<void> =>
  settleCalls(store, await sharedKeysOf(store, logIds))
