// Ten thousand real sessions would be 12 GB. So both tools get copies of a few hundred, in the form that each adds up.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { must } from '@/server/common/control'
import { parsed, record, str } from '@/server/formats/chat/json'
import { batches, insertRows } from '@/server/store/bulk'
import { touchProject } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { DAY_MS } from '@/server/usage/shared/days'
import type { BillSlice } from '@/server/usage/shared/roll-up'
import { tallyKey } from '@/server/usage/shared/tallies'
import type { WindowFill } from '@/server/usage/shared/window-fill'
import { runIdOf } from './table-rows'

/** Each round of copies is so much earlier than the last, and has folders and files of its own. */
const DAYS_A_ROUND = 9

/** Adds copies of a store's runs, with their roll-ups, remedies and compactions, until it has `count`. */
export async function copyStoredRuns(store: Store, count: number): Promise<void> {
  const { db } = store
  const runs = await db.log.findMany({
    where: { parentId: null },
    include: { usage: true, made: true, reviews: true },
  })
  const copies = Array.from({ length: count - runs.length }, (_, index) => {
    const { usage, made, reviews, ...log } = must(runs[index % runs.length])
    const [id, round] = [runIdOf(index), 1 + Math.floor(index / runs.length)]
    const days = round * DAYS_A_ROUND
    const bill = (JSON.parse(must(usage).bill) as BillSlice[]).map(([day, ...rest]) => [
      day && day - days,
      ...rest,
    ])
    const contents = JSON.parse(must(usage).contents) as WindowFill
    const renamed = new Map(
      contents.files.map(([name]) => [tallyKey('files', name), tallyKey('files', `${round}/${name}`)]),
    )
    const tallies = new Float64Array(new Uint8Array(must(must(usage).tallies)).buffer).map(
      (value) => renamed.get(value) ?? value,
    )
    const files = contents.files.map(([name, ...rest]) => [`${round}/${name}`, ...rest])
    const startedAt = log.startedAt && new Date(log.startedAt.getTime() - days * DAY_MS)
    return {
      log: { ...log, id, runId: id, folder: `${log.folder}-${round}`, startedAt },
      usage: {
        ...usage,
        logId: id,
        bill: JSON.stringify(bill),
        contents: JSON.stringify({ ...contents, files }),
        tallies: new Uint8Array(tallies.buffer),
      },
      made: { ...made, logId: id },
      reviews: reviews.map((review) => ({ ...review, logId: id })),
    }
  })
  for (const batch of batches(copies)) {
    await db.$transaction(async (tx) => {
      await tx.log.createMany({ data: batch.map(({ log }) => log) })
      await insertRows(
        tx,
        'RunVersion',
        batch.map(({ made }) => made),
      )
      await insertRows(
        tx,
        'RunUsage',
        batch.map(({ usage }) => usage),
      )
      await insertRows(
        tx,
        'Compaction',
        batch.flatMap(({ reviews }) => reviews),
      )
    })
  }
  await touchProject(store, db)
}

/** One line for each call of a Claude Code session, with its time, model and usage. */
function callsIn(file: string): { time: number; cwd: unknown; model: unknown; usage: unknown }[] {
  const calls = readFileSync(file, 'utf8')
    .split('\n')
    .map((line) => record(parsed(line)))
    .filter(({ type }) => type === 'assistant')
    .map(({ message, timestamp, cwd }) => {
      const { id, model, usage } = record(message)
      return [id, { time: Date.parse(str(timestamp) ?? ''), cwd, model, usage }] as const
    })
  return [...new Map(calls).values()]
}

/** Writes `count` sessions under `to`: those under `from` again and again, with every call's usage and no text. */
export function copySessionFiles(from: string, to: string, count: number): void {
  const sessions = readdirSync(from, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => callsIn(path.join(from, name)))
    .filter((calls) => calls.length > 0)
  for (let index = 0; index < count; index++) {
    const [sessionId, round] = [runIdOf(index), Math.floor(index / sessions.length)]
    const calls = must(sessions[index % sessions.length])
    const lineOf = (
      type: string,
      number: number,
      { time, cwd }: (typeof calls)[number],
      message: object,
    ): string =>
      JSON.stringify({
        type,
        sessionId,
        uuid: `${sessionId}-${number}`,
        parentUuid: number > 0 ? `${sessionId}-${number - 1}` : null,
        requestId: `req_${sessionId}${number}`,
        cwd: `${str(cwd)}-${round}`,
        timestamp: new Date(time - round * DAYS_A_ROUND * DAY_MS).toISOString(),
        message: {
          id: `msg_${sessionId}${number}`,
          role: type,
          content: [{ type: 'text', text: 'Text.' }],
          ...message,
        },
      })
    const replies = calls.map((call, at) =>
      lineOf('assistant', at + 1, call, { model: call.model, usage: call.usage }),
    )
    const folder = path.join(to, `project-${round}`)
    mkdirSync(folder, { recursive: true })
    writeFileSync(
      path.join(folder, `${sessionId}.jsonl`),
      `${[lineOf('user', 0, must(calls[0]), {}), ...replies].join('\n')}\n`,
    )
  }
}
