import { appendFileSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { randomInt, randomLcg } from 'd3-random'
import { expect } from 'vitest'
import { openPaths } from '@/server/formats/read'
import { catchUp, followChanges } from '@/server/runs/follow/follow'
import { importFiles } from '@/server/runs/import'
import { emptyProject } from '@/server/runs/testing/projects'
import { loadLabels, loadLog, loadSkeleton } from '@/server/store/log-contents'
import { getLog, listRuns } from '@/server/store/logs'
import { laggingRunIds } from '@/server/store/run-versions'
import type { Store } from '@/server/store/store'
import { storedRun } from '@/server/store/testing/stored-run'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { importChanges } from '../watch/changes'

/** All that a step stores at once. */
async function eventsOf(store: Store, runId: string) {
  const { lostTexts, searched, sources } = await storedRun(store, runId)
  const { lanes, events, nextId } = await loadSkeleton(store, runId)
  // What a lane's calibration decides.
  const fitted = { gap: 0, reasoningTokens: 0, keyWithReasoning: 0 }
  const skeleton = {
    lanes: lanes.map((lane) => ({ ...lane, calibration: undefined })),
    events: events.map((event) => ({
      ...event,
      ...fitted,
      ...('imageTokens' in event && event.imageTokens && { tokens: 0, imageTokens: 0 }),
    })),
    nextId,
  }
  const [log, labels, { name, model }] = [
    await loadLog(store, runId),
    await loadLabels(store, runId),
    await getLog(store, runId),
  ]
  return { name, model, log, skeleton, labels, lostTexts, searched, sources }
}

/** A watched folder and its store, without the watcher's waiting. */
export class FollowedFolder {
  readonly path = testFolder()
  readonly #data = testFolder()
  store!: Store
  /** How many changes were stored without reading their log from its start. */
  followed = 0
  /** How many of those left the figures behind. */
  leftBehind = 0
  #other: Store | undefined

  /** `longEvents`: from so many on, a step leaves a run's figures behind. */
  constructor(private readonly longEvents?: number) {}

  static async open(longEvents?: number) {
    const folder = new FollowedFolder(longEvents)
    await folder.restart()
    return folder
  }

  /** A new connection holds nothing of what the last one followed. */
  async restart() {
    this.store = await testStore(this.#data)
  }

  /** Gives the run, if the change was followed. */
  async changed(...names: string[]) {
    const { stored, behind, left } = await followChanges(
      this.store,
      names.map((name) => join(this.path, name)),
      undefined,
      this.longEvents,
    )
    await importChanges(this.store, { roots: [this.path], paths: left, ignoredFile: this.#data })
    this.leftBehind += behind.length
    this.followed += stored.length
    return stored[0]?.runId
  }

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(join(this.path, name)), { recursive: true })
    appendFileSync(join(this.path, name), content)
  }

  append(name: string, content: string | Uint8Array) {
    this.write(name, content)
    return this.changed(name)
  }

  /**
   * The law: a run is stored just as the one that an import of the file gives in an empty project. One whose figures are
   * behind has that one's events already, and all the rest once it has caught up.
   */
  async expectAsImported(runId: string, name: string) {
    this.#other ??= await testStore()
    const store = emptyProject(this.#other)
    await importFiles(store, openPaths([join(this.path, name)]))
    const runs = await listRuns(store)
    expect(runs).toHaveLength(1)
    if ((await laggingRunIds(this.store, [runId])).length > 0) {
      expect(await eventsOf(this.store, runId)).toEqual(await eventsOf(store, runs[0]!.id))
      await catchUp(this.store, runId)
    }
    expect(await storedRun(this.store, runId)).toEqual(await storedRun(store, runs[0]!.id))
  }
}

/** About half of the cuts are at the end of a line, and the others anywhere. */
function cutUp(bytes: Buffer, pieces: number, random: () => number): Buffer[] {
  const cuts = Array.from({ length: pieces - 1 }, () => {
    const at = randomInt.source(random)(bytes.length)()
    return random() < 0.5 ? at : bytes.indexOf('\n', at) + 1
  })
  const ends = [...new Set([...cuts, bytes.length])].filter(Boolean).sort((a, b) => a - b)
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end))
}

/**
 * Writes a log, which comes first, and its companions side by side in random pieces, with a restart on the way. It
 * holds the run to the law after every so many changes that were followed, and after the last.
 */
export async function followInPieces(
  files: [name: string, bytes: Buffer][],
  { pieces = 12, every = 1, seed = 1, isLong = false } = {},
) {
  const random = randomLcg(seed)
  const folder = await FollowedFolder.open(isLong ? 0 : undefined)
  const total = files.reduce((sum, [, bytes]) => sum + bytes.length, 0)
  const queues = files.map(([name, bytes]) => ({
    name,
    left: cutUp(bytes, 2 + Math.round((pieces * bytes.length) / total), random),
  }))
  const log = queues[0]!.name
  for (let step = 0, open = queues; open.length > 0; step++) {
    const { name, left } =
      step < 2 || random() < 0.4 ? open[0]! : open[randomInt.source(random)(open.length)()]!
    if (step === pieces >> 1) await folder.restart()
    const runId = await folder.append(name, left.shift()!)
    open = open.filter(({ left }) => left.length > 0)
    if (runId && (open.length === 0 || folder.followed % every === 0))
      await folder.expectAsImported(runId, log)
  }
  return folder
}
