import { hashText } from '@/server/common/hash'
import { verdictFrom } from '@/server/engine/edits'
import type { Header, Log } from '@/server/engine/log'
import type { CandidateRun } from '@/server/store/identities'
import { loadLog, readPart } from '@/server/store/log-contents'
import { openSource, pathOf, sourceRowsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { continuesAll, printFrom, printsOf, type FilePrint, type SizedFile } from './file-prints'
import { detailOf, factsOf, type Detail, type Identity } from './identity'
import { holdsAll, openingsOf } from './marks'
import { trailOf } from './trail'

/*
 * Whether an incoming log is a version of a stored run. Two things can show it: one holds every step of the other,
 * or the file that the run was read from has only been added to. Where neither does, both are kept.
 */

/** What the incoming run is, next to the stored one. `revised`: the same steps, from a file that has grown. */
export type Relation = 'same' | 'revised' | 'shorter' | 'longer'

export interface Incoming {
  readonly identity: Identity
  /** The file, then its companions. None for a run that came from no file. */
  readonly files: readonly SizedFile[]
}

interface Stored {
  readonly runId: string
  readonly sourceKey: string | null
  readonly detail: Detail
}

/** A short digest of each folder of a path, and of the file's name. */
export const placeOf = (path: string): string =>
  path
    .split(/[\\/]/)
    .filter((name) => !/^\.{0,2}$/.test(name))
    .map((name) => `/${hashText(name).slice(0, 6)}`)
    .join('')

/** An upload has only the end of the path that the same file has on the command line. */
const isSamePlace = (a = '', b = ''): boolean => a.endsWith(b) || b.endsWith(a)

const differ = (a: unknown, b: unknown): boolean => a !== undefined && b !== undefined && a !== b

/** Some SWE-bench agents put the instance id only in the file's name, which proves nothing about a copy. */
const isFromName = (task: string | undefined, path = ''): boolean =>
  task?.includes('__') === true && `/${path}`.includes(`/${task}.`)

function contradicts({ identity: { detail }, files }: Incoming, stored: Partial<Detail>): boolean {
  if (differ(detail.task, stored.task) && !isFromName(detail.task, files[0]?.path)) return true
  return differ(detail.attempt, stored.attempt) || differ(detail.benchmark, stored.benchmark)
}

function byMarks(incoming: Detail, stored: Detail): Relation | undefined {
  const holds = holdsAll(incoming.content, stored.content)
  const isHeld = holdsAll(stored.content, incoming.content)
  if (!holds && !isHeld) return undefined
  const growth = Number(holds) - Number(isHeld) || incoming.weight - stored.weight
  return growth === 0 ? 'same' : growth > 0 ? 'longer' : 'shorter'
}

/** For a log with no id: whether it is an attempt that ended, and not an earlier state of a longer one. */
function mayHaveEnded(shorter: Header, longer: Header, state: Detail['state'], sameFile: boolean): boolean {
  if (state === 'stopped') return true
  const tested = verdictFrom(shorter, 'tests')
  // A report of an earlier evaluation may lie beside a file that is being written again.
  if (sameFile) return tested !== undefined && tested.outcome !== verdictFrom(longer, 'tests')?.outcome
  return shorter.outcome !== undefined || tested !== undefined || state === 'idle'
}

async function byContent(
  store: Store,
  { identity }: Incoming,
  stored: Stored,
): Promise<Relation | undefined> {
  const [a, b] = [identity.detail, stored.detail]
  const keys = [identity.columns.sourceKey ?? undefined, stored.sourceKey ?? undefined] as const
  const hasSameId = keys[0] !== undefined && keys[0] === keys[1]
  if (differ(...keys) || (!hasSameId && (differ(a.model, b.model) || differ(a.startedAt, b.startedAt))))
    return undefined
  const relation = byMarks(a, b)
  const samePlace = isSamePlace(a.place, b.place)
  if (relation === undefined) return undefined
  if (relation === 'same')
    return differ(a.verdict, b.verdict) && !hasSameId && !samePlace ? undefined : 'same'

  const shorter = relation === 'shorter' ? a : b
  if (shorter.verdict !== undefined) return undefined
  if (hasSameId) return relation
  if (shorter.content === '') return undefined
  const headers = [identity.trajectory.header, (await readPart(store, stored.runId, 'head')).header] as const
  const [short, long] = relation === 'shorter' ? headers : [headers[1], headers[0]]
  const startedTogether = a.startedAt !== undefined && a.startedAt === b.startedAt
  const state = startedTogether && shorter.state === 'idle' ? 'working' : shorter.state
  return mayHaveEnded(short, long, state, samePlace) ? undefined : relation
}

async function keptFiles(store: Store, runId: string): Promise<SizedFile[]> {
  const files = []
  for (const row of await sourceRowsOf(store, runId)) {
    const { path, size, read } = await openSource(store, row)
    files.push({ path, size, raw: read })
  }
  return files
}

/** How the incoming files stand to those that the run was read from, byte for byte. */
async function byBytes(store: Store, { files }: Incoming, stored: Stored): Promise<Relation | undefined> {
  const earlier = stored.detail.files ?? []
  if (files.length === 0 || earlier.length === 0) return undefined
  const prints = await printsOf(files)
  const digests = new Set(earlier.map(([, , digest]) => digest))
  if (await continuesAll(files, earlier))
    return prints.every(([, , digest]) => digests.has(digest)) ? 'same' : 'longer'
  const total = (all: readonly FilePrint[]): number => all.reduce((sum, [, size]) => sum + size, 0)
  if (total(prints) >= total(earlier)) return undefined
  const kept = (await keptFiles(store, stored.runId)).sort((a, b) => b.size - a.size)
  return (await continuesAll(kept, prints)) ? 'shorter' : undefined
}

/**
 * What a later line says can change how earlier ones read: a message is written again, a span comes late, a second
 * request shows the file to be a proxy's log. The marks then differ, and only the file can tell.
 */
async function byFile(store: Store, incoming: Incoming, stored: Stored): Promise<Relation | undefined> {
  const { detail, columns, trajectory } = incoming.identity
  if (detail.column !== stored.detail.column) return undefined
  if (columns.sourceKey !== null && columns.sourceKey === stored.sourceKey)
    return byBytes(store, incoming, stored)

  const { row, place, opening, files = [] } = stored.detail
  const [own] = await printsOf(incoming.files.slice(0, 1))
  const wasCompanion = row !== undefined && files.slice(1).some(([, , digest]) => digest === own?.[2])
  if (wasCompanion) return (await byBytes(store, incoming, stored)) === 'shorter' ? 'shorter' : undefined
  const isSameRow =
    row === undefined
      ? files.length > 0 &&
        (await readPart(store, stored.runId, 'head')).header.name === trajectory.header.name
      : row === detail.row
  const relation = isSameRow ? await byBytes(store, incoming, stored) : undefined
  if (relation === undefined || relation === 'same') return relation
  const isSameFile = isSamePlace(place, detail.place) || files[0]?.[2] === own?.[2]
  const isSameStart =
    relation === 'shorter' || opening === undefined || openingsOf(trajectory).includes(opening)
  return isSameFile && isSameStart ? relation : undefined
}

/** Whether a run whose steps are all stored has something else that is new, from lines that its file gained. */
export async function isRevised(store: Store, incoming: Incoming, candidate: CandidateRun): Promise<boolean> {
  const detail = detailOf(candidate)
  if ('marks' in detail || detail.rest === undefined || detail.rest === incoming.identity.detail.rest)
    return false
  const stored = { runId: candidate.logId, sourceKey: candidate.sourceKey, detail }
  return (await byFile(store, incoming, stored)) === 'longer'
}

async function relate(store: Store, incoming: Incoming, stored: Stored): Promise<Relation | undefined> {
  return (await byContent(store, incoming, stored)) ?? byFile(store, incoming, stored)
}

export const wasPurged = ({ header, lanes, events }: Log): boolean =>
  [header, lanes, ...events].some((part) => JSON.stringify(part).includes('[purged]'))

/** A row that holds only a trail, as the first release wrote them. The rest is worked out from the stored run. */
async function relateByTrail(
  store: Store,
  incoming: Incoming,
  { logId: runId, sourceKey }: CandidateRun,
  trail: string,
): Promise<Relation | undefined> {
  const { identity } = incoming
  const sources = await sourceRowsOf(store, runId)
  const places = sources.map((source) => placeOf(pathOf(source)))
  const origin = {
    place: places.find((place) => isSamePlace(place, identity.detail.place)) ?? places[0],
    files: sources.map((source) => printFrom(pathOf(source), source.size, source.sha256 ?? '-')),
  }
  const own = trailOf(identity.trajectory).join('')
  const [isHeld, holds] = [trail.startsWith(own), own.startsWith(trail)]
  const hasSameId = sourceKey !== null && sourceKey === identity.columns.sourceKey
  if (!isHeld && !holds && !hasSameId && !(await continuesAll(incoming.files, origin.files))) return undefined

  const log = await loadLog(store, runId)
  const stored = { runId, sourceKey, detail: { ...factsOf(log), ...origin } }
  if (hasSameId && (await byBytes(store, incoming, stored)) === 'same') return 'same'
  const relation = await relate(store, incoming, stored)
  // The trail is from before a purge, and so is all that still matches the file.
  return relation ?? ((isHeld || holds) && wasPurged(log) ? (isHeld ? 'shorter' : 'longer') : undefined)
}

/** Nothing if the two are different runs, or may be. */
export async function relationTo(
  store: Store,
  incoming: Incoming,
  candidate: CandidateRun,
): Promise<Relation | undefined> {
  const detail = detailOf(candidate)
  if (contradicts(incoming, detail)) return undefined
  if ('marks' in detail) return relateByTrail(store, incoming, candidate, detail.marks)
  const { logId: runId, sourceKey } = candidate
  const facts = detail.isBehind && factsOf(await loadLog(store, runId))
  const relation = await relate(store, incoming, { runId, sourceKey, detail: { ...detail, ...facts } })
  return relation === 'same' && (facts || (await isRevised(store, incoming, candidate)))
    ? 'revised'
    : relation
}
