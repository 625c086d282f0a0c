import { z } from 'zod'
import { hashText } from '@/server/common/hash'
import { verdictFrom } from '@/server/engine/edits'
import {
  isObservation,
  LogMemo,
  MAIN_LANE,
  toolCallsOf,
  withoutEnding,
  type Event,
  type Header,
  type Log,
} from '@/server/engine/log'
import { jsonOf } from '@/server/formats/chat/json'
import { columnCodec } from '@/server/store/codec'
import { findCandidates, type CandidateRun, type IdentityColumns } from '@/server/store/identities'
import type { Store } from '@/server/store/store'
import type { FilePrint } from './file-prints'
import { marksOf, openingsOf } from './marks'
import { trailOf } from './trail'

/** How much of a trail is indexed. It keeps the entry well inside PostgreSQL's limit of 2,704 bytes. */
const INDEXED_MARKS = 128

/** What is compared to tell whether two logs are one run. */
export interface Facts {
  readonly content: string
  /** Grows as a log is finished without gaining marks, by a usage that comes late. */
  readonly weight: number
  readonly task?: string | undefined
  readonly benchmark?: string | undefined
  readonly attempt?: string | undefined
  readonly model?: string | undefined
  readonly startedAt?: number | undefined
  /** The outcome and the reward that the log itself states, if it states any. */
  readonly verdict?: string | undefined
  /** `stopped`: the log says why the run ended. `working`: the agent has begun, and has not given an answer. */
  readonly state: 'stopped' | 'working' | 'idle'
  /** A digest of how the first reply begins. */
  readonly opening?: string | undefined
}

/** Where a run was read from. */
export interface RunSource {
  /** See `placeOf`. */
  readonly place?: string | undefined
  /** How many runs came before it in the file, and the column that its messages were taken from. */
  readonly row?: number | undefined
  readonly column?: string | undefined
  /** The file, then its companions. */
  readonly files?: readonly FilePrint[] | undefined
}

export interface Detail extends Facts, RunSource {
  /** A digest of all that leaves no mark, such as the title and the times. */
  readonly rest?: string | undefined
  /** True if the run has grown since its facts were noted. They are then to be worked out from its stored events. */
  readonly isBehind?: boolean | undefined
}

export interface Identity {
  readonly columns: IdentityColumns
  readonly detail: Detail
  readonly trajectory: Log
  /** The digest that each shorter version would have. */
  readonly digests: readonly string[]
}

/** An identity without its log, as it crosses threads. */
export type BareIdentity = Omit<Identity, 'trajectory'>

const STILL_RUNNING = /running|progress|partial|incomplete|pending/i

function stateOf({ header: { exitReason }, events }: Log): Facts['state'] {
  if (exitReason !== undefined && !STILL_RUNNING.test(exitReason)) return 'stopped'
  const last = events.findLast((event) => event.kind === 'message' && event.lane === MAIN_LANE)
  return last?.kind === 'message' && (isObservation(last) || toolCallsOf(last.parts).length > 0)
    ? 'working'
    : 'idle'
}

function weightOf(event: Event): number {
  const usage = event.kind === 'call' ? event.usage : undefined
  return (usage?.promptTokens ?? 0) + (usage?.completionTokens ?? 0)
}

/** An outcome that names no source may have come from an outcome file, so it is not taken for the log's. */
function ownVerdict(header: Header): string | undefined {
  const own = header.outcome && !header.outcomeSource ? undefined : verdictFrom(header, 'log')
  return own?.outcome ?? own?.reward?.toString()
}

export function factsOf(log: Log, memo?: LogMemo): Facts {
  const { header, events } = log
  return {
    content: marksOf(log, memo),
    weight: events.reduce((sum, event) => sum + weightOf(event), 0),
    task: header.task,
    benchmark: header.benchmark,
    attempt: header.attempt,
    model: header.model,
    startedAt: events.find((event) => event.time !== undefined)?.time,
    verdict: ownVerdict(header),
    state: stateOf(log),
    opening: openingsOf(log, 1)[0],
  }
}

const WITHOUT_CONTENT = { parts: 0, splices: 0, system: 0, tools: 0 }

function restOf(log: Log, warnings: readonly string[], memo: LogMemo): string {
  const { header, lanes, events } = log
  const { exitReason, cost } = header
  const digests = memo.resume<string[]>('rest', log, (from, chain = []) => {
    chain.length = from
    for (const event of events.slice(from))
      chain.push(hashText(chain.at(-1) + jsonOf(Object.assign({}, event, WITHOUT_CONTENT))))
    return chain
  })
  return hashText(digests.at(-1) + jsonOf([withoutEnding(header), exitReason, cost, lanes, warnings]))
}

export const sourceKeyOf = (format: string, sourceId: string): string => hashText(`${format} ${sourceId}`)

export function identityOf(log: Log, warnings: readonly string[] = [], memo = new LogMemo()): Identity {
  const { format, sourceId } = log.header
  const indexed = trailOf(log, INDEXED_MARKS)
  let digest = ''
  const digests = indexed.map((mark) => (digest = hashText(digest + mark)))
  const facts = factsOf(log, memo)
  const detail = { ...facts, rest: restOf(log, warnings, memo) }
  const sourceKey = sourceId === undefined ? null : sourceKeyOf(format, sourceId)
  const columns = {
    fingerprint: hashText(`${format} ${sourceKey} ${JSON.stringify(facts)}`),
    sourceKey,
    digest,
    trail: indexed.join(''),
    detail: JSON.stringify(detail),
  }
  return { columns, detail, trajectory: log, digests }
}

/** The identity of a row that equals so many earlier rows of its file. */
export function copyOf<Known extends BareIdentity>(identity: Known, earlier: number): Known {
  const fingerprint = hashText(`${identity.columns.fingerprint} ${earlier}`)
  return { ...identity, columns: { ...identity.columns, fingerprint } }
}

/** What stands for a run's identity once it has grown, until that is worked out again. No log has its fingerprint. */
export const identityBehind = (
  runId: string,
  { columns, detail }: BareIdentity,
  source: RunSource,
): IdentityColumns => ({
  ...columns,
  fingerprint: hashText(`behind ${runId}`),
  detail: JSON.stringify({ ...detail, ...source, content: '', isBehind: true }),
})

/** The columns for a stored run's new identity. Where another run has come to equal it, it is a copy of that one. */
export async function freeIdentity(
  store: Store,
  runId: string,
  identity: Identity,
  source: RunSource,
): Promise<IdentityColumns> {
  for (let earlier = 0; ; earlier++) {
    const { columns, digests } = earlier === 0 ? identity : copyOf(identity, earlier)
    const alike = await findCandidates(store, columns, digests)
    if (!alike.some(({ logId, fingerprint }) => logId !== runId && fingerprint === columns.fingerprint))
      return { ...columns, detail: JSON.stringify({ ...identity.detail, ...source }) }
  }
}

const text = z.string().optional()

const DETAIL = columnCodec(
  'LogIdentity.detail',
  z.union([
    z.object({
      content: z.string(),
      weight: z.number(),
      startedAt: z.number().optional(),
      state: z.enum(['stopped', 'working', 'idle']),
      ...{ task: text, benchmark: text, attempt: text, model: text, verdict: text, opening: text },
      ...{ place: text, column: text, rest: text },
      row: z.number().optional(),
      isBehind: z.boolean().optional(),
      files: z.array(z.tuple([z.string(), z.number(), z.string()])).optional(),
    }),
    z.object({ marks: z.string(), task: text }),
  ]),
)

/** The first release kept only a trail, as `marks`. */
export const detailOf = ({
  detail,
  logId,
}: CandidateRun): Detail | { readonly marks: string; readonly task?: string | undefined } =>
  DETAIL.read(detail, logId)

export function runSourceOf(identity: CandidateRun): RunSource {
  const detail = detailOf(identity)
  if ('marks' in detail) return {}
  const { place, row, column, files } = detail
  return { place, row, column, files }
}
