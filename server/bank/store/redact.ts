import { setImmediate as breathe } from 'node:timers/promises'
import type {
  BankChange,
  BankItem,
  BankRecord,
  BankTrialTask,
  Verdict,
} from '@/server/store/generated/client'
import { childOf, rowsAfter, type Scan } from '@/server/store/scan'
import type { Store, Transaction } from '@/server/store/store'
import { lessonOf } from '../shared/lesson'
import { queryKeyOf } from '../shared/task-text'
import { takeSerials } from './banks'
import { deleteVectors } from './spaces'

type Redact = (text: string) => string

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
  { db, projectId }: Store,
  scan: Scan & Record<'key' | 'columns', readonly (keyof Row)[]>,
  write: (tx: Transaction, row: Row) => Promise<unknown> | undefined,
): Promise<number> {
  let changed = 0
  for (let last: Row | undefined; ; await breathe()) {
    const rows = await db.$transaction(async (tx) => {
      const page = await rowsAfter(tx, projectId, scan, last)
      for (const row of page) if (await write(tx, row)) changed++
      return page
    })
    if (rows.length === 0) return changed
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
  const counts = [
    await rewrite<Pick<BankRecord, 'id' | 'bankId' | 'taskId' | 'query' | 'detail'>>(
      store,
      { table: 'BankRecord', key: ['id'], columns: ['bankId', 'taskId', 'query', 'detail'] },
      async (tx, row) => {
        const data = redacted({ taskId: row.taskId, query: row.query, detail: row.detail }, redact, [
          'detail',
        ])
        const renewed =
          data?.query === undefined ? {} : { ...(await renew(tx, row)), queryKey: queryKeyOf(data.query) }
        return data && tx.bankRecord.update({ where: { id: row.id }, data: { ...data, ...renewed } })
      },
    ),
    await rewrite<Pick<BankItem, 'id' | 'bankId' | 'title' | 'description' | 'content' | 'grades'>>(
      store,
      { table: 'BankItem', key: ['id'], columns: ['bankId', 'title', 'description', 'content', 'grades'] },
      async (tx, row) => {
        const data = redacted({ ...lessonOf(row), grades: row.grades }, redact, ['grades'])
        return (
          data && tx.bankItem.update({ where: { id: row.id }, data: { ...data, ...(await renew(tx, row)) } })
        )
      },
    ),
    await rewrite<Pick<BankChange, 'itemId' | 'version' | 'body'>>(
      store,
      {
        table: 'BankChange',
        key: ['itemId', 'version'],
        columns: ['body'],
        within: childOf('BankItem', 'itemId'),
      },
      (tx, { itemId, version, body }) => {
        const data = redacted({ body }, redact, ['body'])
        return data && tx.bankChange.update({ where: { itemId_version: { itemId, version } }, data })
      },
    ),
    await rewrite<Pick<Verdict, 'logId' | 'judge' | 'reason'>>(
      store,
      { table: 'Verdict', key: ['logId', 'judge'], columns: ['reason'] },
      (tx, { logId, judge, reason }) => {
        const data = redacted({ reason }, redact)
        return data && tx.verdict.update({ where: { logId_judge: { logId, judge } }, data })
      },
    ),
    await rewrite<Pick<BankTrialTask, 'trialId' | 'position' | 'body'>>(
      store,
      {
        table: 'BankTrialTask',
        key: ['trialId', 'position'],
        columns: ['body'],
        within: childOf('BankTrial', 'trialId'),
      },
      (tx, { trialId, position, body }) => {
        const data = redacted({ body }, redact, ['body'])
        return data && tx.bankTrialTask.update({ where: { trialId_position: { trialId, position } }, data })
      },
    ),
  ]
  return counts.reduce((sum, count) => sum + count)
}
