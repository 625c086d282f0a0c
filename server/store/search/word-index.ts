import { either } from '../dialect'
import type { Phrase } from '../shared/search/words'
import type { Store, Transaction } from '../store'
import { fts5Words } from './fts5'
import type { TextMarks } from './marks'
import { postgresWords } from './postgres'

export interface Matched {
  readonly marks: TextMarks
  /** Present if only a sample of the texts was searched. It adds the marks that are missing among these. */
  readonly complete?: (texts: Iterable<number>) => Promise<void>
}

/** The table SearchWords, which each database keeps in its own way. */
export interface WordIndex {
  /** Does the slow part for some texts, and gives what stores the words of those that then get an id. */
  prepare(
    texts: ReadonlyMap<string, string>,
  ): (tx: Transaction, ids: ReadonlyMap<string, number>) => Promise<void>
  /** The texts that hold all the phrases. */
  match(store: Store, phrases: readonly Phrase[]): Promise<Matched>
}

export const wordsIn = (store: Store): WordIndex => either(store, fts5Words, postgresWords)
