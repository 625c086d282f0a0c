import { EXPORTERS, type ExportFormat } from '@/server/formats/exporters/registry'
import { exportRun } from '@/server/runs/export'
import type { Store } from '@/server/store/store'

export type DownloadKind = ExportFormat | 'report'

/** A log's file for a browser, so without the grades that a queue withholds from the actor. */
export async function downloadOf(store: Store, id: string, kind: DownloadKind): Promise<string> {
  if (kind === 'report') return (await import('./stored')).storedReport(store, id)
  return exportRun(store, id, EXPORTERS[kind], { blind: true })
}
