import { resolve } from 'node:path'
import { group } from 'd3-array'
import { hashText } from '@/server/common/hash'
import type { Log } from '@/server/engine/log'
import { dropSourcesAt } from '@/server/store/drop-sources'
import {
  findCandidates,
  identitiesOf,
  runsReadFrom,
  type CandidateRun,
  type IdentityColumns,
} from '@/server/store/identities'
import { keepSource, noteCopy, pathOf, sourceRowsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { printsOf, sha256Of, type SizedFile } from './file-prints'
import { copyOf, identityOf, type BareIdentity, type Identity } from './identity'
import { keepable } from './purged/incoming'
import type { ImportSettings } from './refresh/versions'
import { isRevised, placeOf, relationTo, type Relation } from './same-run'

export interface FileMatch {
  readonly runId: string
  readonly relation: Relation
}

export interface RunFileOptions {
  readonly settings?: ImportSettings | undefined
  /** True if the path is not one of this machine. */
  readonly isUpload?: boolean | undefined
  /** See `reunite`. */
  readonly ties?: readonly string[] | undefined
  /** Stored runs that this one is about to take the place of. */
  readonly parts?: readonly string[] | undefined
  /** Stored runs that may hold this one, though they neither begin alike nor share an id. */
  readonly relatives?: readonly string[] | undefined
}

/** Rows keep their order, so only the next few of an earlier reading are compared. */
const NEXT_ROWS = 16

/** Nothing is extended while a run that holds all of the incoming one is stored. */
const PREFERENCE: readonly Relation[] = ['same', 'revised', 'shorter', 'longer']

/** So much of a trail is the same in all versions of a run: its format, and its first two messages. */
const SHARED_START = 24

/** Two versions of a new run, stored at once, would each find no other. So a writer holds the lock of this name. */
export const lockNameOf = ({ projectId }: Store, { columns }: BareIdentity): string =>
  `run ${projectId} ${columns.trail.slice(0, SHARED_START)}`

/** One reading of a file that holds runs. Its rows are never taken for versions of each other. */
export class RunFile {
  readonly #runIds = new Set<string>()
  /** How many rows have had each fingerprint. */
  readonly #copies = new Map<string, number>()
  #rows = 0
  /** The runs that an earlier reading of this file gave, less those that this one has come to. */
  #earlier: Set<string> | undefined
  #wasReadBefore: boolean | undefined
  #sourceIds: string[] | undefined

  /** The file and its companions. None for a run that came from no file. */
  constructor(
    readonly originals: readonly SizedFile[] = [],
    readonly options: RunFileOptions = {},
  ) {}

  identify(log: Log, warnings: readonly string[] = []): Identity {
    return this.place(identityOf(log, warnings))
  }

  /** As the file's next row. Equal rows are so many runs, as equal rollouts are, unless their producer gives them one id. */
  place<Known extends BareIdentity>(plain: Known): Known {
    const [file] = this.originals
    const { settings, isUpload } = this.options
    const column = settings?.columns.messages
    const origin = file && {
      place: placeOf(isUpload ? file.path : resolve(file.path)),
      row: this.#rows++,
      column: column && hashText(column),
    }
    const identity = { ...plain, detail: { ...plain.detail, ...origin } }
    const { fingerprint, sourceKey } = identity.columns
    const earlier = this.#copies.get(fingerprint) ?? 0
    this.#copies.set(fingerprint, earlier + 1)
    return earlier === 0 || sourceKey !== null ? identity : copyOf(identity, earlier)
  }

  /** What is stored to know the run again. */
  async columnsOf({ columns, detail }: BareIdentity): Promise<IdentityColumns> {
    return { ...columns, detail: JSON.stringify({ ...detail, files: await printsOf(this.originals) }) }
  }

  /** The stored run of which this one is a version. Of several, the closest. */
  async match(store: Store, identity: Identity): Promise<FileMatch | undefined> {
    const incoming = { identity, files: this.originals }
    const alike = await findCandidates(store, identity.columns, identity.digests)
    const exact = alike.find(({ fingerprint }) => fingerprint === identity.columns.fingerprint)
    if (exact)
      return { runId: exact.logId, relation: (await isRevised(store, incoming, exact)) ? 'revised' : 'same' }

    const matches = []
    const seen = new Set<string>()
    for (const candidate of [...(await this.#related(store)), ...alike]) {
      const runId = candidate.logId
      if (this.#runIds.has(runId) || seen.has(runId)) continue
      seen.add(runId)
      const relation = await relationTo(store, incoming, candidate)
      if (relation === 'same') return { runId, relation }
      const distance = Math.abs(candidate.detail.length - identity.columns.detail.length)
      if (relation) matches.push({ runId, relation, distance })
    }
    return matches.sort(
      (a, b) => PREFERENCE.indexOf(a.relation) - PREFERENCE.indexOf(b.relation) || a.distance - b.distance,
    )[0]
  }

  async #earlierRuns(store: Store): Promise<Set<string>> {
    const [file] = this.originals
    if (!this.#earlier && file) {
      const earlier = await runsReadFrom(store, [{ path: file.path, sha256: await sha256Of(file) }])
      const all = [...(this.options.relatives ?? []), ...earlier]
      this.#earlier = new Set(all.filter((id) => !this.#runIds.has(id)))
    }
    return this.#earlier ?? new Set()
  }

  /** Whether stored runs came from some version of this file. `isKept` is false if the store is known to have no such source. */
  async wasReadBefore(store: Store, isKept: boolean): Promise<boolean> {
    if (!isKept) this.#earlier ??= new Set(this.options.relatives)
    return (this.#wasReadBefore ??= (await this.#earlierRuns(store)).size > 0)
  }

  /** True once `wasReadBefore` has said so. */
  get isReadAgain(): boolean {
    return this.#wasReadBefore === true
  }

  get hasSources(): boolean {
    return this.#sourceIds !== undefined
  }

  async #related(store: Store): Promise<CandidateRun[]> {
    const ids: string[] = []
    for (const id of await this.#earlierRuns(store)) if (ids.push(id) === NEXT_ROWS) break
    if (ids.length === 0) return []
    return (await identitiesOf(store, ids)).sort((a, b) => ids.indexOf(a.logId) - ids.indexOf(b.logId))
  }

  /** Notes that a row of this file is that run, and the sources that were stored with it. */
  holds(runId: string, sourceIds?: string[]): void {
    this.#sourceIds ??= sourceIds
    this.#runIds.add(runId)
    this.#earlier?.delete(runId)
  }

  /** For a row that is not tied to the file's sources. The file may be kept all the same, for a row before or after it. */
  async holdsCopyOf(store: Store, runId: string): Promise<void> {
    const [file] = this.originals
    if (file) await noteCopy(store, runId, await sha256Of(file))
  }

  /** For a row that was purged: the file is not kept, for a row before or after it. */
  async holdsPurged(store: Store): Promise<void> {
    const [file] = this.originals
    if (file && this.#sourceIds?.length !== 0) await dropSourcesAt(store, file.path)
    this.#sourceIds = []
  }

  /** Keeps the files when the first run needs them, so a file of duplicates stores nothing. */
  async sourceIds(store: Store, extendedRunId: string | undefined): Promise<string[]> {
    if (this.#sourceIds) return this.#sourceIds
    const ids = []
    // Most files of a session with many sub-agents are as they were, and are found in one query.
    const kept = group(extendedRunId ? await sourceRowsOf(store, extendedRunId) : [], ({ sha256 }) => sha256)
    for (const original of await keepable(store, this.originals)) {
      const equal = kept.size > 0 ? kept.get(await sha256Of(original)) : undefined
      const same = equal?.find((source) => pathOf(source) === original.path)
      ids.push(same?.id ?? (await keepSource(store, original, equal ? undefined : extendedRunId)))
    }
    return (this.#sourceIds = ids)
  }
}
