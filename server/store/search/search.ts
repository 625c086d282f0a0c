import type { Phrase } from '../shared/search/words'
import type { Store, Transaction } from '../store'
import type { SearchTexts } from './hashed-texts'
import { textSearch } from './texts'

/** A run's messages that match. */
export interface Matches {
  /** The number of the first, as `numbering` gives it. */
  readonly first: number
  readonly count: number
}

export interface FoundRuns {
  /** A JSON array. */
  readonly runIds: string
  /** By run id. Counting reads the whole of a run's list, so it is left for the runs that are shown. */
  matchesOf(runIds: readonly string[]): Promise<ReadonlyMap<string, Matches>>
}

/** Full-text search, as a database provides it. Nothing else knows how the index is built. */
export interface SearchIndex {
  /**
   * Indexes those of a run's texts that it has not seen, ahead of the transaction that stores the run.
   * There is one text for each number, perhaps empty. The result is for `link`.
   */
  prepare(store: Store, texts: Iterable<string>): Promise<string>
  /** The same for several runs at once, in fewer transactions. */
  prepareAll(store: Store, runs: readonly SearchTexts[]): Promise<string[]>
  /** Makes the run findable, in place of its earlier version. */
  link(store: Store, tx: Transaction, runId: string, prepared: string): Promise<void>
  /** The project's runs, deleted ones too, in which one text holds all the phrases. Undefined if no text does. */
  find(store: Store, phrases: readonly Phrase[]): Promise<FoundRuns | undefined>
}

export const searchIndex: SearchIndex = textSearch
