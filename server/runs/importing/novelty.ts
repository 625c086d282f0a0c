import { tracesAmong } from '@/server/store/new-runs'
import type { Store } from '@/server/store/store'
import { sha256Of } from '../file-prints'
import type { BareIdentity } from '../identity'
import type { RunFile } from '../run-file'

/*
 * `RunFile.match` decides whether a run is a version of a stored one, from the candidates that its columns lead to.
 * Most runs have no candidate at all. These two ask that of many runs at once: among themselves, and of the store.
 */

export interface PlacedRun {
  readonly file: RunFile
  readonly identity: BareIdentity
}

/** Splits runs, in their order, so that none would be a candidate for another of its group. */
export async function unrelatedGroups<Placed extends PlacedRun>(
  runs: readonly Placed[],
): Promise<Placed[][]> {
  const groups: Placed[][] = []
  /** The file that has each key, or null if several have. */
  let holders = new Map<string, RunFile | null>()
  for (const run of runs) {
    const { file, identity } = run
    const { fingerprint, sourceKey, digest } = identity.columns
    const [head] = file.originals
    const shared = [
      ...(sourceKey ? [`id ${sourceKey}`] : []),
      ...(head ? [head.path, await sha256Of(head)] : []),
    ]
    const has = [...shared, `ends ${digest}`, ...identity.digests.map((each) => `holds ${each}`)]
    const seeks = [...shared, `holds ${digest}`, ...identity.digests.map((each) => `ends ${each}`)]
    // The rows of one file are never versions of each other, but two may be the same run.
    const isRelated =
      holders.has(fingerprint) || seeks.some((key) => holders.has(key) && holders.get(key) !== file)
    if (isRelated || groups.length === 0) {
      groups.push([])
      holders = new Map()
    }
    groups.at(-1)?.push(run)
    for (const key of [fingerprint, ...has])
      holders.set(key, holders.has(key) && holders.get(key) !== file ? null : file)
  }
  return groups
}

/** The runs for which the store has a candidate. */
export async function withCandidates<Placed extends PlacedRun>(
  store: Store,
  runs: readonly Placed[],
): Promise<Set<Placed>> {
  const found = new Set<Placed>()
  const columns = {
    fingerprint: ({ columns }: BareIdentity) => [columns.fingerprint],
    sourceKey: ({ columns }: BareIdentity) => (columns.sourceKey === null ? [] : [columns.sourceKey]),
    trail: ({ columns }: BareIdentity) => [columns.trail],
    digest: ({ digests }: BareIdentity) => digests,
  }
  for (const column of ['fingerprint', 'sourceKey', 'trail', 'digest'] as const) {
    const valuesOf = columns[column]
    const traces = await tracesAmong(
      store,
      column,
      runs.flatMap(({ identity }) => valuesOf(identity)),
    )
    for (const run of runs) if (valuesOf(run.identity).some((value) => traces.has(value))) found.add(run)
  }
  return found
}

/** The files of which the store keeps some version, or a copy, or one of a companion. */
export async function withKeptSources(store: Store, files: readonly RunFile[]): Promise<Set<RunFile>> {
  const originals = []
  for (const file of files)
    for (const original of file.originals)
      originals.push({ file, path: JSON.stringify(original.path), sha256: await sha256Of(original) })
  const paths = await tracesAmong(
    store,
    'path',
    originals.map(({ path }) => path),
  )
  const digests = await tracesAmong(
    store,
    'sha256',
    originals.map(({ sha256 }) => sha256),
  )
  return new Set(
    originals.filter(({ path, sha256 }) => paths.has(path) || digests.has(sha256)).map(({ file }) => file),
  )
}
