import { basename, dirname, resolve } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import { group } from 'd3-array'
import { detect, formatsRead, type Detected } from './detect'
import { causeOf } from './failure'
import type { Importer, SourceFile, Ties } from './importer'
import { isClutter } from './input/source-file'
import { openTar } from './input/tar'
import { openZip } from './input/zip'
import { openStore } from './store/sessions'
import { tiesOf } from './ties'

export interface PlannedLog {
  readonly kind: 'log'
  readonly file: SourceFile
  readonly importer: Importer
  readonly companions: readonly SourceFile[]
}

export type Planned =
  PlannedLog | { readonly kind: 'other' | 'damaged'; readonly file: SourceFile; readonly reason: string }

const keyOf = (file: SourceFile): string => resolve(file.path)

/** One entry for a file, or one for each file inside it, at any depth. */
async function survey(
  file: SourceFile,
  plan: Planned[],
  messagesColumn: string | undefined,
  importer?: Importer,
): Promise<void> {
  try {
    const found: Detected = importer ? { kind: 'log', importer } : await detect(file, messagesColumn)
    if (found.kind === 'log') {
      const companions = (await found.importer.companions?.(file)) ?? []
      plan.push({ ...found, file, companions: companions.filter((other) => keyOf(other) !== keyOf(file)) })
    } else if ('reason' in found) {
      plan.push({ ...found, file })
    } else if (found.kind === 'store') {
      const sessions = await openStore(file, found.store)
      if (sessions.length === 0) plan.push({ kind: 'other', file, reason: 'The database holds no session.' })
      for (const session of sessions) await survey(session, plan, messagesColumn)
    } else {
      const all = await (found.kind === 'zip' ? openZip(file) : openTar(file))
      const members = all.filter(({ path }) => !path.slice(file.path.length).split('/').some(isClutter))
      if (members.length === 0) plan.push({ kind: 'other', file, reason: 'The archive is empty.' })
      for (const member of members) await survey(member, plan, messagesColumn)
    }
  } catch (error) {
    plan.push({ kind: 'damaged', file, reason: causeOf(error) })
  }
}

/** Leaves out each file that a log in the result folds in. Of logs that name each other, the first stays. */
function withoutCompanions(plan: readonly Planned[]): Planned[] {
  const logs = plan.filter((entry) => entry.kind === 'log')
  const named = new Set(logs.flatMap(({ companions }) => companions.map(keyOf)))
  const isNamed = ({ file }: PlannedLog): number => Number(named.has(keyOf(file)))
  const folded = new Set<string>()
  const kept = new Set<Planned>()
  const outermostFirst = logs.toSorted(
    (a, b) => isNamed(a) - isNamed(b) || b.companions.length - a.companions.length,
  )
  for (const log of outermostFirst) {
    if (folded.has(keyOf(log.file))) continue
    kept.add(log)
    for (const companion of log.companions) folded.add(keyOf(companion))
  }
  return plan.filter((entry) => kept.has(entry) || !folded.has(keyOf(entry.file)))
}

/** Gives a log the files that are parts of it by their content, though they are not in its folders. */
async function withStrayParts(plan: readonly Planned[]): Promise<Planned[]> {
  const tied: { log: PlannedLog; ties: Ties }[] = []
  for (const log of plan) {
    const ties = log.kind === 'log' && (await tiesOf(log.importer, log.file))
    if (ties) tied.push({ log, ties })
    if (ties) await breathe()
  }
  const byId = group(tied, ({ ties }) => ties.id)
  const namers = group(
    tied.flatMap((whole) => [...new Set(whole.ties.children)].map((child) => ({ child, whole }))),
    ({ child }) => child,
  )
  const parents = new Map<PlannedLog, PlannedLog>()
  const rootOf = (log: PlannedLog): PlannedLog => {
    const parent = parents.get(log)
    return parent ? rootOf(parent) : log
  }
  for (const { log, ties } of tied) {
    const named = namers.get(ties.id)?.map(({ whole }) => whole)
    const [whole, other] = named ?? byId.get(ties.parent ?? '') ?? []
    const isClear = whole && !other && byId.get(ties.id)?.length === 1
    if (!isClear || whole.log.importer !== log.importer || rootOf(whole.log) === log) continue
    // A second copy of a part that its log has already is left for the store to compare.
    const name = basename(log.file.path)
    if (!whole.log.companions.some(({ path }) => basename(path) === name)) parents.set(log, whole.log)
  }
  const parts = group(parents.keys(), rootOf)
  return plan.flatMap((entry): Planned[] => {
    if (entry.kind !== 'log') return [entry]
    const strays = parts.get(entry)?.flatMap(({ file, companions }) => [file, ...companions]) ?? []
    return parents.has(entry) ? [] : [{ ...entry, companions: [...entry.companions, ...strays] }]
  })
}

/** Leaves out the files that SQLite keeps beside a database whose sessions were taken out. */
function withoutJournals(plan: readonly Planned[]): Planned[] {
  const containers = new Set(plan.map(({ file }) => dirname(file.path)))
  return plan.filter(
    ({ kind, file }) => kind === 'log' || !containers.has(/^(.*)-(wal|shm)$/.exec(file.path)?.[1] ?? ''),
  )
}

/** Finds out what every file is before any is read, since a companion can be listed ahead of its log. */
export async function planFor(
  files: AsyncIterable<SourceFile> | Iterable<SourceFile>,
  messagesColumn?: string,
  importerOf?: (file: SourceFile) => Importer | undefined,
): Promise<Planned[]> {
  const plan: Planned[] = []
  for await (const file of files) {
    await survey(file, plan, messagesColumn, importerOf?.(file))
    // The start of a file is read without a turn of the event loop, which a job's heartbeat needs.
    await breathe()
  }
  return withStrayParts(withoutCompanions(withoutJournals(plan)))
}

/** The folders and archives in which nothing looked like a log, each with a message that says so. */
export function barrenPlaces(plan: readonly Planned[]): { path: string; error: string }[] {
  const places = new Set(plan.map(({ file }) => file.foundIn))
  for (const { kind, file, ...log } of plan) {
    if (kind !== 'other') places.delete(file.foundIn)
    if ('companions' in log) for (const companion of log.companions) places.delete(companion.foundIn)
  }
  const error = `It holds no agent log. Pleat reads ${formatsRead()}.`
  return [...places].flatMap((path) => (path === undefined ? [] : [{ path, error }]))
}
