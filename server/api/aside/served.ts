import type { TRPC_ERROR_CODE_KEY } from '@trpc/server'
import type { DownloadOrder } from '@/server/report/download'
import type { Store } from '@/server/store/store'

/** Who asks, and in which database and project. */
export type AsideSender = Omit<Store, 'db' | 'locks'>

export interface ProcedureTask {
  readonly sender: AsideSender
  readonly path: string
  readonly input: unknown
}

export type ProcedureAnswer =
  | { readonly data: unknown }
  | { readonly failure: { readonly code: TRPC_ERROR_CODE_KEY; readonly message: string } }

export interface OperationTask {
  readonly sender: AsideSender
  readonly name: string
  readonly url: string
  readonly body: string | null
  readonly params: object
}

export interface DownloadTask extends DownloadOrder {
  readonly sender: AsideSender
}

export interface OperationAnswer {
  readonly status: number
  readonly headers: [string, string][]
  readonly body: ArrayBuffer
}

/** Threads that answer slow requests, so that the web thread stays free. They run the same code as it would. */
export interface AsideThreads {
  procedure(task: ProcedureTask): Promise<ProcedureAnswer>
  operation(task: OperationTask): Promise<OperationAnswer>
  download(task: DownloadTask): Promise<OperationAnswer>
  /** For a query that a page waits for. Nothing unless its thread is ready. */
  pageQuery(task: ProcedureTask): Promise<ProcedureAnswer> | undefined
  startPageThread(sender: AsideSender): Promise<void>
}

// As with the store, the web app's bundles get those that `pleat serve` made. A thread has globals of its own.
const shared = globalThis as { pleatAside?: AsideThreads | undefined }

export function provideAside(threads: AsideThreads | undefined): void {
  shared.pleatAside = threads
}

/** Undefined off the web thread, where a request is answered in place. */
export const servedAside = (): AsideThreads | undefined => shared.pleatAside

export const senderIn = ({ db, locks, ...sender }: Store): AsideSender => sender
