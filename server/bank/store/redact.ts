import { setImmediate as breathe } from 'node:timers/promises'
import type { BankItem, BankRecord } from '@/server/store/generated/client'
import type { Store, Transaction } from '@/server/store/store'
import { lessonOf } from '../shared/lesson'
import { queryKeyOf } from '../shared/task-text'
import { takeSerials } from './banks'
import { deleteVectors } from './spaces'

type Redact = (text: string) => string

const ROWS_AT_ONCE = 500

/** The fields that change, or undefined if none does. Those named in `json` are JSON, and are redacted string by string. */
function redacted<Fields extends Record<string, string | null>>(
  fields: Fields,
  redact: Redact,
  json: readonly string[] = [],
): Partial<Fields> | undefined {
  const inJson = (text: string): string =>
    JSON.stringify(JSON.parse(text), (_, value: unknown) =>
      typeof value === 'string' ? redact(value) : value,
    )
  const changed = Object.entries(fields).flatMap(([name, text]) => {
    const clean = text && (json.includes(name) ? inJson : redact)(text)
    return clean === text ? [] : [[name, clean]]
  })
  return changed.length > 0 ? Object.fromEntries(changed) : undefined
}

/** Reads a page and rewrites it in one transaction, so that no edit is lost. Gives how many rows changed. */
async function rewrite<Row>(
  { db }: Store,
  read: (tx: Transaction, last: Row | undefined, skip: number) => Promise<Row[]>,
  write: (tx: Transaction, row: Row) => Promise<unknown> | undefined,
): Promise<number> {
  let changed = 0
  for (let skip = 0, last: Row | undefined; ; skip += ROWS_AT_ONCE, await breathe()) {
    const rows = await db.$transaction(async (tx) => {
      const page = await read(tx, last, skip)
      for (const row of page) if (await write(tx, row)) changed++
      return page
    })
    if (rows.length < ROWS_AT_ONCE) return changed
    last = rows.at(-1)
  }
}

/** A text that has changed loses its vector, and takes a new serial so that it gets another. */
async function renew(
  tx: Transaction,
  { id, bankId }: { id: string; bankId: string },
): Promise<{ serial: number }> {
  await deleteVectors(tx, bankId, [id])
  return { serial: await takeSerials(tx, bankId, 1) }
}

/** Passes every text of a project's banks and verdicts through `redact`. Gives how many rows changed. */
export async function purgeFromBanks(store: Store, redact: Redact): Promise<number> {
  const { projectId } = store
  const take = ROWS_AT_ONCE
  const after = (last?: { id: string }): object => ({
    where: { projectId, id: { gt: last?.id ?? '' } },
    orderBy: { id: 'asc' },
    take,
  })
  const counts = [
    await rewrite<BankRecord>(
      store,
      (tx, last) => tx.bankRecord.findMany(after(last)),
      async (tx, row) => {
        const data = redacted({ taskId: row.taskId, query: row.query, detail: row.detail }, redact, [
          'detail',
        ])
        const renewed =
          data?.query === undefined ? {} : { ...(await renew(tx, row)), queryKey: queryKeyOf(data.query) }
        return data && tx.bankRecord.update({ where: { id: row.id }, data: { ...data, ...renewed } })
      },
    ),
    await rewrite<BankItem>(
      store,
      (tx, last) => tx.bankItem.findMany(after(last)),
      async (tx, row) => {
        const data = redacted({ ...lessonOf(row), grades: row.grades }, redact, ['grades'])
        return (
          data && tx.bankItem.update({ where: { id: row.id }, data: { ...data, ...(await renew(tx, row)) } })
        )
      },
    ),
    await rewrite<{ itemId: string; version: number; body: string }>(
      store,
      (tx, _, skip) =>
        tx.bankChange.findMany({
          where: { item: { projectId } },
          orderBy: [{ itemId: 'asc' }, { version: 'asc' }],
          skip,
          take,
        }),
      (tx, { itemId, version, body }) => {
        const data = redacted({ body }, redact, ['body'])
        return data && tx.bankChange.update({ where: { itemId_version: { itemId, version } }, data })
      },
    ),
    await rewrite<{ logId: string; judge: string; reason: string }>(
      store,
      (tx, _, skip) =>
        tx.verdict.findMany({
          where: { projectId },
          orderBy: [{ logId: 'asc' }, { judge: 'asc' }],
          skip,
          take,
        }),
      (tx, { logId, judge, reason }) => {
        const data = redacted({ reason }, redact)
        return data && tx.verdict.update({ where: { logId_judge: { logId, judge } }, data })
      },
    ),
    await rewrite<{ trialId: string; position: number; body: string }>(
      store,
      (tx, _, skip) =>
        tx.bankTrialTask.findMany({
          where: { trial: { projectId } },
          orderBy: [{ trialId: 'asc' }, { position: 'asc' }],
          skip,
          take,
        }),
      (tx, { trialId, position, body }) => {
        const data = redacted({ body }, redact, ['body'])
        return data && tx.bankTrialTask.update({ where: { trialId_position: { trialId, position } }, data })
      },
    ),
  ]
  return counts.reduce((sum, count) => sum + count)
}
