import { Readable } from 'node:stream'
import { setImmediate as breathe } from 'node:timers/promises'
import { must } from '@/server/common/control'
import { runJob } from '@/server/jobs/queue'
import { downloadOf, type DownloadOrder } from '@/server/report/download'
import { isLargeLog } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { discardUpload, uploadedFiles } from '@/server/store/sources'
import { newId, type Store } from '@/server/store/store'
import { senderIn, servedAside } from '../aside/served'

/** For a download. `otherwise` is its name if nothing of `name` is safe in a header. */
export function attachment(
  mediaType: string,
  name: string,
  extension?: string,
  otherwise = 'download',
): Record<string, string> {
  const stem =
    name
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[.-]+|[.-]+$/g, '')
      .slice(0, 100) || otherwise
  const file = extension === undefined ? stem : `${stem}.${extension}`
  return { 'Content-Type': mediaType, 'Content-Disposition': `attachment; filename="${file}"` }
}

/** For a file that is named after a run or a branch. */
export async function downloadHeaders(
  store: Store,
  id: string,
  { mediaType, extension }: { mediaType: string; extension: string },
): Promise<HeadersInit> {
  return attachment(mediaType, (await getLog(store, id)).name, extension, id)
}

async function* sentOnce(store: Store, uploadId: string): AsyncGenerator<Uint8Array> {
  try {
    const [file] = await uploadedFiles(store, uploadId)
    for await (const piece of must(file).read()) {
      yield piece
      await breathe()
    }
  } finally {
    await discardUpload(store, uploadId)
  }
}

/**
 * A log's export or report, which is too slow for the web thread at any size. That of a large log is made by a job,
 * whose process takes its memory with it, and streamed.
 */
export async function sendDownload(
  store: Store,
  order: DownloadOrder,
  headers: HeadersInit,
): Promise<Response> {
  if (await isLargeLog(store, order.id)) {
    const uploadId = newId()
    await runJob(store, 'download', { ...order, uploadId })
    return new Response(Readable.toWeb(Readable.from(sentOnce(store, uploadId))) as ReadableStream, {
      headers,
    })
  }
  const answer = await servedAside()?.download({ sender: senderIn(store), ...order })
  if (!answer) return new Response(await downloadOf(store, order), { headers })
  return new Response(answer.body, answer.status === 200 ? { headers } : answer)
}
