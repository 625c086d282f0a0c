import type { Page } from '@playwright/test'
import type { Server } from './server'
import type { Work } from './workloads'

/** Something that a reader does. Only `act` is timed, from its first key or click. */
export interface Gesture {
  prepare?(page: Page): Promise<unknown>
  act(page: Page): Promise<unknown>
  /** Where the words must appear. The default is the tool's `reading`. */
  readonly within?: string
}

/** A tool that is running, with all of a workload in it. */
export interface Serving {
  /** For a tool that shows a run before it has imported the others. */
  readonly imported?: Promise<void>
  readonly runUrl: string
  readonly listUrl: string
  /** The folder that it reads the runs from. */
  readonly data: string
  readonly jump: Gesture
  readonly find: Gesture
}

export interface Tool {
  /** A selector for the elements that show a step's own text, and not a preview of it. */
  readonly reading: string
  install?(): Promise<unknown>
  /** Writes the runs in its native form into an empty folder. It is not timed. */
  convert?(work: Work, input: string): Promise<unknown>
  /** Starts from nothing but that form. */
  serve(work: Work, input: string, server: Server): Promise<Serving>
}
