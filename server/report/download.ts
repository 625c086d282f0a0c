import { Readable } from 'node:stream'
import { z } from 'zod'
import { EXPORTERS, type ExportFormat } from '@/server/formats/exporters/registry'
import { assumptionsSchema, type Assumptions } from '@/server/runs/assumptions'
import { exportRun } from '@/server/runs/export'
import { discardUpload, receiveUpload } from '@/server/store/sources'
import type { Store } from '@/server/store/store'

type DownloadKind = ExportFormat | 'report'

export interface DownloadOrder {
  readonly id: string
  readonly as: DownloadKind
  readonly assumed?: Assumptions | undefined
}

/** A log's file for a browser, so without the grades that a queue withholds from the actor. */
export async function downloadOf(store: Store, { id, as, assumed }: DownloadOrder): Promise<string> {
  if (as === 'report') return (await import('./stored')).storedReport(store, id, assumed)
  return exportRun(store, id, EXPORTERS[as], { blind: true })
}

export const downloadOrderSchema = z.object({
  id: z.string(),
  as: z.custom<DownloadKind>((kind) => kind === 'report' || Object.hasOwn(EXPORTERS, String(kind))),
  assumed: assumptionsSchema.optional(),
  uploadId: z.string(),
})

const PIECE_BYTES = 1 << 20

/** Stores a log's file as an upload, so that another process can stream it. An earlier attempt's file is replaced. */
export async function storeDownload(
  store: Store,
  { uploadId, ...order }: z.output<typeof downloadOrderSchema>,
): Promise<void> {
  const content = Buffer.from(await downloadOf(store, order))
  const pieces = Array.from({ length: Math.ceil(content.length / PIECE_BYTES) }, (_, index) =>
    content.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
  )
  await discardUpload(store, uploadId)
  await receiveUpload(store, uploadId, order.as, Readable.from(pieces))
}
