import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'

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
