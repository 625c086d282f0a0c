import { setImmediate as breathe } from 'node:timers/promises'
import { must, UserError } from '@/server/common/control'
import type { LiveTurn } from '@/server/engine/live'
import { record } from '@/server/formats/chat/json'
import { readExchange } from '@/server/formats/requests/exchange'
import type { LoggedRequest } from '@/server/formats/requests/request'
import { describeFailure } from '@/server/store/failure'
import { countPurges } from '@/server/store/purged/history'
import { recordWithout } from '@/server/store/purged/records'
import { purgedSecrets } from '@/server/store/purged/remembered'
import type { Store } from '@/server/store/store'
import { changeTags } from '@/server/store/table/changes'
import { storeStream } from '../store-stream'
import { appendRecords, findStream, staleStreams, streamsSince } from '../store/records'
import { tagsOf, type LiveTerms, type RunLabels } from './live-facts'
import type { Capture } from './proxy'
import { RepeatPacker } from './repeats'
import { recordOf } from './row'
import { sentLog, termsOf } from './run-log'
import { Threads, type ProxyRecord } from './threads'

/** A call with no session id can continue a run that was active this recently. */
const ACTIVE_MS = 12 * 60 * 60 * 1000
/** How much of those runs is read back at a start, newest first, and how much distinct text is held before the next. */
const RELOADED_BYTES = 64 * 1024 * 1024
const HELD_TEXT = 256 * 1024 * 1024

/**
 * A build takes longer the more calls its run has. So a run rests this long for each of them before it is built again,
 * and building takes a bounded share of the time however long a session grows.
 */
const REST_MS_PER_CALL = 2

export type Notice =
  | { readonly kind: 'run'; readonly id: string; readonly name: string }
  | { readonly kind: 'problem' | 'unsent'; readonly message: string }

/** A run that has gained calls. */
export interface RecordedRun {
  readonly id: string
  readonly name: string
  readonly arm: LiveTerms['arm'] | undefined
}

/** What is stored of a session that a strategy has been run or held out for. */
export interface StoredSession {
  /** That of its run. */
  readonly key: string
  readonly arm: LiveTerms['arm']
  readonly turns: readonly LiveTurn[]
}

/** A session by its id, or else by one of its requests. One whose key is `held` comes without its turns. */
export type SessionQuery =
  { readonly session: string } | { readonly request: Omit<Capture, 'live'>; readonly held: readonly string[] }

export interface RecorderHooks {
  /** For the runs of the calls that this recorder is given. */
  readonly labels?: RunLabels | undefined
  readonly onStored?: ((run: RecordedRun) => void) | undefined
}

/**
 * Stores captured calls, and keeps their runs up to date. Each call is in the database before its run is built.
 * What it holds only spares reading a run's earlier calls again, so a new recorder goes on where another stopped.
 */
export class Recorder {
  #threads: Threads | undefined
  #purges: number | undefined
  readonly #packers = new Map<string, RepeatPacker>()
  /** By run: the tags that it was last given, so that one which the user takes off stays off. */
  readonly #tags = new Map<string, string>()
  readonly #tasks: (() => Promise<unknown>)[] = []
  readonly #stale = new Set<string>()
  /** The runs that this recorder has added calls to. */
  readonly #own = new Set<string>()
  /** By run, for those that were built a moment ago: the timer that ends its rest. */
  readonly #resting = new Map<string, NodeJS.Timeout>()
  #work: Promise<void> = Promise.resolve()

  constructor(
    private readonly store: Store,
    private readonly notify: (notice: Notice) => void,
    private readonly hooks: RecorderHooks = {},
  ) {
    this.#schedule(() => this.#reload())
  }

  add(capture: Capture): void {
    this.#schedule(() =>
      this.#keep(capture).catch((error: unknown) =>
        this.#problem('A call was passed on but not recorded', error),
      ),
    )
  }

  /** It answers after the calls that were added before it. */
  lookUp(query: SessionQuery): Promise<StoredSession | undefined> {
    return new Promise((resolve, reject) => this.#schedule(() => this.#lookUp(query).then(resolve, reject)))
  }

  /** Resolves once all that was added is stored. */
  flush(): Promise<void> {
    this.#schedule(async () => {
      for (const timer of this.#resting.values()) clearTimeout(timer)
      this.#resting.clear()
    })
    return this.#work
  }

  #schedule(task: () => Promise<unknown>): void {
    this.#tasks.push(task)
    this.#work = this.#work
      .then(() => this.#drain())
      .catch((error: unknown) => this.#problem('The recorder failed', error))
  }

  /** Calls come before builds, so a burst of them costs one build. */
  async #drain(): Promise<void> {
    for (;;) {
      await breathe()
      const task = this.#tasks.shift()
      const key = task ? undefined : [...this.#stale].find((each) => !this.#resting.has(each))
      if (task) await task()
      else if (key !== undefined)
        await this.#build(key).catch((error: unknown) =>
          this.#problem('A run was not brought up to date', error),
        )
      else return
    }
  }

  #rest(key: string, calls: number): void {
    const end = (): void => {
      this.#resting.delete(key)
      if (this.#stale.has(key)) this.#schedule(async () => undefined)
    }
    this.#resting.set(key, setTimeout(end, calls * REST_MS_PER_CALL).unref())
  }

  #problem(what: string, error: unknown): void {
    this.notify({ kind: 'problem', message: `${what}. ${describeFailure(error)}` })
  }

  async #reload(): Promise<Threads> {
    const threads = new Threads()
    this.#packers.clear()
    let size = 0
    for (const stream of await streamsSince(this.store, 'requests', new Date(Date.now() - ACTIVE_MS))) {
      if (size < RELOADED_BYTES) size += await threads.addStream(this.store, stream)
    }
    for (const { key } of await staleStreams(this.store, 'requests')) this.#stale.add(key)
    return (this.#threads = threads)
  }

  /** The threads, with this session's stored calls among them. */
  async #threadsWith(session: string | undefined): Promise<Threads> {
    // They hold calls as they were before a purge, and would take the difference for an edit.
    const purges = await countPurges(this.store.db)
    if (purges !== (this.#purges ?? purges)) this.#threads = undefined
    this.#purges = purges
    const threads =
      this.#threads && this.#threads.threader.size < HELD_TEXT ? this.#threads : await this.#reload()
    const isNew = session !== undefined && !threads.threader.runs.has(session)
    const resumed = isNew && (await findStream(this.store, 'requests', session))
    if (resumed) await threads.addStream(this.store, resumed)
    return threads
  }

  async #read(capture: Capture): Promise<[ProxyRecord, LoggedRequest]> {
    const purged = await purgedSecrets(this.store)
    const { row, live } = await recordOf(capture)
    const kept = {
      row: recordWithout(purged, row),
      live: recordWithout(purged, live),
      labels: this.hooks.labels,
    }
    const request = readExchange(kept.row)
    if (!request) throw new UserError('It holds no messages.')
    return [kept, request]
  }

  async #lookUp(query: SessionQuery): Promise<StoredSession | undefined> {
    const threads = await this.#threadsWith('session' in query ? query.session : undefined)
    const key =
      'session' in query ? query.session : threads.threader.runOf((await this.#read(query.request))[1])
    if (key === undefined) return undefined
    const records = [...(threads.live.get(key)?.values() ?? [])]
    const arm = records.at(-1)?.terms.arm
    const isHeld = 'held' in query && query.held.includes(key)
    return arm && { key, arm, turns: isHeld ? [] : records.flatMap(({ turns }) => turns.slice(-1)) }
  }

  async #keep(capture: Capture): Promise<void> {
    const [kept, request] = await this.#read(capture)
    const key = (await this.#threadsWith(request.session)).add(kept, request)
    // A stream that was deleted meanwhile has none of the records that a packer refers to.
    const received = (await findStream(this.store, 'requests', key))?.received ?? 0
    const known = this.#packers.get(key)
    const packer = known && known.records <= received ? known : new RepeatPacker()
    this.#packers.set(key, packer)

    const { row, live, labels } = kept
    const sent = record(row.request)
    const { rest: body, packed, stored } = packer.pack(record(sent.body))
    const value = { ...row, request: { ...sent, body }, packed, live, labels }
    await appendRecords(this.store, 'requests', new Map([[key, [{ key: row.id, value }]]]))
    stored(row.id)
    this.#stale.add(key)
    this.#own.add(key)
  }

  async #build(key: string): Promise<void> {
    this.#stale.delete(key)
    const stream = must(await findStream(this.store, 'requests', key), 'The stream')
    let threads = this.#threads
    // Another recorder may be adding to the same run.
    if (threads?.threader.runs.get(key)?.length !== stream.received) {
      threads = new Threads()
      await threads.addStream(this.store, stream)
      key = stream.key
    }
    const { runId: id, name, status } = await storeStream(this.store, stream, sentLog(threads, key))
    this.#rest(key, stream.received)
    const terms = termsOf(threads, key)
    const add = [...(threads.labels.get(key)?.tags ?? []), ...(terms ? tagsOf(terms) : [])]
    if (add.join() !== (this.#tags.get(id) ?? '')) {
      const remove = terms && ['arm:strategy', 'arm:holdout'].filter((tag) => !add.includes(tag))
      await changeTags(this.store, [id], { add, remove })
      this.#tags.set(id, add.join())
    }
    if (this.#own.has(key)) this.hooks.onStored?.({ id, name, arm: terms?.arm })
    if (status === 'imported') this.notify({ kind: 'run', id, name })
  }
}
