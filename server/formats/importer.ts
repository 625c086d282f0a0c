import type { Env } from '@/server/system/folders'
import type { JsonRecord } from './chat/json'
import type { Expansion } from './input/limits'
import type { Run } from './shared/run'
import type { ThreadWriter } from './threads/write'

/** One top-level value of a file: a JSONL line, an element of an outer array, a Parquet row, or the document. */
export interface SourceRecord {
  readonly value: unknown
  /** The line on which it starts, or its row number. Counts from 1. */
  readonly line: number
  /** The length of its JSON text, where it has one. */
  readonly bytes?: number
}

/** What the file system says of a file. */
export interface FileStamp {
  readonly modifiedAt: number
  /** Changes whenever the file is written or replaced. */
  readonly version: string
}

/** A file on disk, in an upload or inside an archive. It can be read any number of times. */
export interface SourceFile {
  /** With forward slashes. For messages, default names and finding companions; never for detection. */
  readonly path: string
  /** The content as it is stored, in bytes. */
  readonly size: number
  /** Only a file on disk has one. */
  readonly stamp?: FileStamp | undefined
  /** The folder or archive in which it was found. Absent for a file that the user named. */
  readonly foundIn: string | undefined
  /** True if reading a range means reading all that comes before it, as in a compressed zip entry. */
  readonly sequential: boolean
  /** Where it lies, if it is a file of its own on this machine. */
  readonly diskPath?: string | undefined
  /** How much more it may unpack to. */
  readonly expansion: Expansion
  /** The content as it is stored, from `start` up to but not including `end`. */
  raw(start?: number, end?: number): AsyncIterable<Uint8Array>
  /** The content, with any gzip or Zstandard compression undone. */
  bytes(): AsyncIterable<Uint8Array>
  /** Streams the values, however the file was saved. A bad one is reported to `warn` and skipped. */
  records(warn?: Warn): AsyncIterable<SourceRecord>
  /** The files of the same folder, upload or archive, by paths relative to this file's folder. */
  readonly neighbours: Neighbours
}

export interface Neighbours {
  /** Finds only files inside the folder that the user named, or the folder of the file that they named. */
  file(relativePath: string): Promise<SourceFile | undefined>
  /** The files under a folder, at any depth, in order of path. */
  under(relativeFolder: string): Promise<SourceFile[]>
  /** The files directly in this file's folder, in order of path. */
  beside(): Promise<SourceFile[]>
  /** True if it is known, at little cost, that no name in this file's folder begins so. */
  lacksNames?(prefix: string): Promise<boolean>
}

/** Tells the user about something that was skipped or repaired. */
export type Warn = (message: string, line?: number) => void

/** The start of a file, for detection. */
export interface FileSample {
  /** The first bytes, after decompression. */
  readonly head: Uint8Array
  /** The first records: empty for a file that holds none. */
  readonly values: readonly unknown[]
  /** The names of its entries, if it is a zip. A zip that no importer claims is opened as a folder. */
  readonly entries?: readonly string[]
  /** If it is a SQLite database: the names of its tables, and of their columns as `table.column`. */
  readonly tables?: readonly string[]
}

/** What a file's content says of the files that it belongs with, wherever they are. */
export interface Ties {
  /** Identifies the file, and stays the same while it grows. */
  readonly id: string
  /** The file that this one is a part of, and those that are parts of it, where it names them. */
  readonly parent?: string | undefined
  readonly children?: readonly string[] | undefined
}

export interface ReadContext {
  readonly warn: Warn
  /** Is given each record that does not come from the file's `records`, so that the import can be checked against it. */
  readonly note?: ((value: unknown) => void) | undefined
  /** For an importer with `ties`: the files to fold in, in place of those that `companions` finds. */
  readonly companions?: readonly SourceFile[] | undefined
  /** The columns that the user named for plain chat rows, by the field that each fills. */
  readonly columns: Readonly<Partial<Record<ColumnField, string>>>
}

export const COLUMN_FIELDS = [
  'messages',
  'tools',
  'name',
  'task',
  'benchmark',
  'attempt',
  'model',
  'outcome',
  'reward',
  'referenceAnswer',
] as const
export type ColumnField = (typeof COLUMN_FIELDS)[number]

/** What decides where agents keep their sessions. */
export interface UserAccount {
  readonly home: string
  readonly env: Env
  readonly platform: NodeJS.Platform
}

/** A folder in which an agent keeps its sessions, often beside its logins and settings. */
export interface SessionFolder {
  /** As its maker writes it, such as "Claude Code". */
  readonly agent: string
  readonly path: string
  /** Globs, relative to `path`, for the logs and their companions. Nothing else in the folder may be read. */
  readonly files: readonly string[]
}

/** Takes the lines of a log as they are written. */
export interface LineReader {
  add(value: JsonRecord, line: number): void | Promise<void>
  /** What takes the lines of a companion. Nothing for one that is only kept. */
  companion?(file: SourceFile, warn: Warn): ((value: JsonRecord, line: number) => void) | undefined
  /**
   * The run so far. More lines may follow, so it leaves the reader as it was, and what it gives never changes.
   * `writer` is for `writeThreads`.
   */
  finish(writer?: ThreadWriter): Run | Promise<Run>
  /**
   * True once the reader can no longer give what a new one would make of the same files. A reader that has it can be
   * given the lines of a log and its companions side by side. Any other gets them one file after another.
   */
  readonly isSpent?: boolean
}

/** Runs a query on a snapshot. Each column must be a blob: see store/rows.ts. */
export type SnapshotQuery = (sql: string, ...parameters: string[]) => Buffer[][]

export interface SessionStore {
  /** A database that has all of these tables, or `table.column`s, is one. */
  readonly tables: readonly string[]
  /** Each run's id, and a stamp that changes whenever its rows do. */
  list(query: SnapshotQuery): { readonly id: string; readonly stamp: string }[]
  /** One run's rows and no others, as the producer would export them. Nothing for a session with no messages. */
  extract(query: SnapshotQuery, id: string): readonly unknown[] | Promise<readonly unknown[]>
}

/** Reads one format. To add one, write a file in `importers/` and list it in `registry.ts`. */
export interface Importer {
  readonly format: string
  detect(sample: FileSample): boolean
  /** Where the producer keeps its sessions, whether or not it is installed. See session-folders.ts. */
  folders?(account: UserAccount): SessionFolder[]
  /** Where the producer keeps all its sessions in one SQLite database. Each is taken out, and read as a file. */
  readonly store?: SessionStore
  /** Other files that `read` folds into this file's runs. They are stored with it, and not imported alone. */
  companions?(file: SourceFile): Promise<SourceFile[]>
  /** Lets files that arrive apart, or not in their usual folders, be read together. */
  ties?(file: SourceFile): Promise<Ties | undefined>
  /** True if the producer can copy a session's calls into another session's log. See copies.ts. */
  readonly copiesCalls?: true
  /** Yields each run as soon as it is whole. Throws a `UserError` with the cause if nothing can be read. */
  read(file: SourceFile, context: ReadContext): AsyncIterable<Run>
  /** Lets a watched log be read on from where it was left. `byLine` gives this and `read` from one function. */
  follow?(file: SourceFile, context: ReadContext): LineReader | Promise<LineReader>
}
