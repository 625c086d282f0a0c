import { posix } from 'node:path'
import { isUserError } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import type { Importer, Neighbours, SourceFile, Ties } from '@/server/formats/importer'
import { sourceFile } from '@/server/formats/input/source-file'
import type { PlannedLog } from '@/server/formats/plan'
import { isPartOf, tiesOf } from '@/server/formats/ties'
import { runsReadFrom, runsTiedBy } from '@/server/store/identities'
import { getLog } from '@/server/store/logs'
import { isOnlyRunOf, openSource, pathOf, sourceRowsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { beginsWith, continuesAll, printFrom, printsOf, sha256Of } from './file-prints'
import { sourceKeyOf } from './identity'
import { holdsAll, marksOf } from './marks'

/*
 * Files that belong together may arrive apart: a sub-agent's file before its session's, or after it, or a session
 * again without its sub-agents. The store keeps every file, so the log is read with the stored files that belong to
 * it, and the result is what one import of all of them would give.
 */

export interface Reunion {
  /** What to read. */
  readonly log: PlannedLog
  /** The keys by which other files will find the run. */
  readonly ties: string[]
  /** Stored runs of which the log is a part or a version. */
  readonly relatives: string[]
  /** Stored runs that are only a part of it, and that it takes the place of. */
  readonly parts: string[]
  /** The ties and source keys that were looked for. */
  readonly sought: string[]
}

interface Member {
  readonly file: SourceFile
  readonly ties: Ties
}

interface Family {
  readonly head: Member
  readonly parts: readonly Member[]
}

/** Some producers give every run one id. */
const MOST_VERSIONS = 5

const ALONE: Neighbours = { file: async () => undefined, under: async () => [], beside: async () => [] }

class Reuniting {
  readonly #importer: Importer
  #head: SourceFile
  #companions: SourceFile[]
  readonly #relatives: string[] = []
  readonly #sought: string[] = []
  readonly #parts = new Set<string>()

  constructor(
    private readonly store: Store,
    private readonly log: PlannedLog,
  ) {
    this.#importer = log.importer
    this.#head = log.file
    this.#companions = [...log.companions]
  }

  async reunite(): Promise<Reunion> {
    const own = await tiesOf(this.#importer, this.#head)
    if (own && !(await this.#joinParent(own))) await this.#joinVersion(own)
    let ties: string[] = []
    // A part that is taken in may name parts of its own.
    for (let size = -1; own && size < this.#parts.size;) {
      size = this.#parts.size
      ties = await this.#takeOrphans()
    }
    await this.#findCompanionRuns()
    const log = { ...this.log, file: this.#head, companions: this.#companions }
    return { log, ties, relatives: this.#relatives, parts: [...this.#parts], sought: this.#sought }
  }

  #key(kind: 'is' | 'in' | 'has', id: string): string {
    return hashText(`${this.#importer.format} ${kind} ${id}`)
  }

  #runsTiedBy(keys: readonly string[], sourceKeys: readonly string[] = []): Promise<string[]> {
    for (const key of [...keys, ...sourceKeys]) this.#sought.push(key)
    return runsTiedBy(this.store, keys, sourceKeys)
  }

  #runsThatAre(id: string | undefined, ...more: string[]): Promise<string[]> {
    if (id === undefined) return this.#runsTiedBy(more)
    return this.#runsTiedBy([this.#key('is', id), ...more], [sourceKeyOf(this.#importer.format, id)])
  }

  async #membersOf(files: readonly SourceFile[]): Promise<Member[]> {
    const members = []
    for (const file of files) {
      const ties = await tiesOf(this.#importer, file)
      if (ties) members.push({ file, ties })
    }
    return members
  }

  /** The latest version of each file of a stored run. Nothing if its files are not kept. */
  async #familyOf(runId: string): Promise<Family | undefined> {
    const byPath = new Map<string, SourceFile>()
    for (const row of await sourceRowsOf(this.store, runId)) {
      const stored = await openSource(this.store, row)
      const file: Neighbours['file'] = async (path) => byPath.get(posix.join(stored.path, '..', path))
      byPath.set(posix.normalize(stored.path), sourceFile(stored, { neighbours: { ...ALONE, file } }))
    }
    const all = await this.#membersOf([...byPath.values()])
    const members = [...new Map(all.map((member) => [member.ties.id, member])).values()]
    const head = members.find(({ ties }) => !members.some((other) => isPartOf(ties, other.ties)))
    return head && { head, parts: members.filter((member) => member !== head) }
  }

  async #marksAlone(file: SourceFile): Promise<string | undefined> {
    const context = { warn: () => undefined, columns: {}, companions: [] }
    try {
      for await (const run of this.#importer.read({ ...file, neighbours: ALONE }, context))
        return marksOf(run.trajectory)
    } catch (error) {
      if (!isUserError(error)) throw error
    }
    return undefined
  }

  /** Of two versions of a file, the one that holds all of the other. Nothing if they part ways. */
  async #later(incoming: SourceFile, stored: SourceFile): Promise<SourceFile | undefined> {
    if (await continuesAll([incoming], await printsOf([stored]))) return incoming
    if (await continuesAll([stored], await printsOf([incoming]))) return stored
    const [a, b] = [await this.#marksAlone(incoming), await this.#marksAlone(stored)]
    if (a === undefined || b === undefined) return undefined
    return holdsAll(a, b) ? incoming : holdsAll(b, a) ? stored : undefined
  }

  /** Adds stored files to the companions. False if one of them and its incoming version part ways. */
  async #add(stored: readonly Member[]): Promise<boolean> {
    const mine = new Map((await this.#membersOf(this.#companions)).map(({ file, ties }) => [ties.id, file]))
    let agree = true
    for (const { file, ties } of stored) {
      const incoming = mine.get(ties.id)
      const later = incoming ? await this.#later(incoming, file) : file
      agree &&= later !== undefined
      if (later === file) this.#companions = [...this.#companions.filter((other) => other !== incoming), file]
    }
    return agree
  }

  /** If the file is a part of exactly one stored run, that run's own file is read, with this one among its parts. */
  async #joinParent({ id, parent }: Ties): Promise<boolean> {
    const parents = await this.#runsThatAre(
      parent,
      ...[id, parent ?? []].flat().map((each) => this.#key('has', each)),
    )
    this.#relatives.push(...parents.slice(0, MOST_VERSIONS))
    const family = parents.length === 1 && parents[0] ? await this.#familyOf(parents[0]) : undefined
    if (!family || family.head.ties.id === id) return false
    const companions = this.#companions
    this.#companions = [this.#head, ...companions]
    if (await this.#add(family.parts)) {
      this.#head = family.head.file
      return true
    }
    this.#companions = companions
    return false
  }

  /** Takes the files of a stored version of the run that did not come this time, or came shorter. */
  async #joinVersion({ id }: Ties): Promise<void> {
    const sizes = new Map([this.#head, ...this.#companions].map(({ path, size }) => [path, size]))
    for (const runId of (await this.#runsThatAre(id)).slice(0, MOST_VERSIONS)) {
      const sources = await sourceRowsOf(this.store, runId)
      if (sources.length <= 1 && sizes.size === 1) continue
      if (sources.every((source) => source.size <= (sizes.get(pathOf(source)) ?? -1))) continue
      const family = await this.#familyOf(runId)
      const later = family?.head.ties.id === id && (await this.#later(this.#head, family.head.file))
      if (!later) continue
      this.#head = later
      this.#relatives.push(runId)
      return void (await this.#add(family.parts))
    }
  }

  /** Takes the files of runs that were stored alone for want of this one. Gives the ties of the whole. */
  async #takeOrphans(): Promise<string[]> {
    const head = await tiesOf(this.#importer, this.#head)
    if (!head) return []
    const parts = head.children ? await this.#membersOf(this.#companions) : []
    const named = [head, ...parts.map(({ ties }) => ties)].flatMap(({ children = [] }) => children)
    // A part that names its parent may be the parent of another.
    const naming = parts.flatMap(({ ties }) => (ties.parent === undefined ? [] : ties.id))
    const children = [...new Set([...named, ...naming])].filter((id) => id !== head.id)
    const keys = [
      ...[head.id, ...naming].map((id) => this.#key('in', id)),
      ...children.map((id) => this.#key('is', id)),
    ]
    for (const runId of await this.#runsTiedBy(keys)) {
      if (this.#parts.has(runId) || (await getLog(this.store, runId)).deletedAt) continue
      const family = await this.#familyOf(runId)
      if (family && (await this.#add([family.head, ...family.parts]))) this.#parts.add(runId)
    }
    return [
      this.#key('is', head.id),
      ...(head.parent === undefined ? [] : [this.#key('in', head.parent)]),
      ...children.map((id) => this.#key('has', id)),
    ]
  }

  /** In any format: the runs that were read from nothing but files which are now companions. */
  async #findCompanionRuns(): Promise<void> {
    const files = []
    for (const file of this.#companions) files.push({ path: file.path, sha256: await sha256Of(file) })
    const digests = new Set(files.map(({ sha256 }) => sha256))
    const byPath = new Map(this.#companions.map((file) => [file.path, file]))
    for (const runId of await runsReadFrom(this.store, files)) {
      const [source, other] = await sourceRowsOf(this.store, runId)
      if (!source?.sha256 || other || !(await isOnlyRunOf(this.store, source.id))) continue
      const now = byPath.get(pathOf(source))
      const print = printFrom(pathOf(source), source.size, source.sha256)
      if (digests.has(source.sha256) || (now && (await beginsWith(now, print)))) this.#parts.add(runId)
    }
  }
}

export const reunite = (store: Store, log: PlannedLog): Promise<Reunion> =>
  new Reuniting(store, log).reunite()
