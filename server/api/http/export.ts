import { UserError } from '@/server/common/control'
import { EXPORTERS, type ExportFormat } from '@/server/formats/exporters/registry'
import { downloadHeaders, sendDownload } from './download'
import type { Handler } from './route'

export const sendExport: Handler<{ id: string }> = async (store, request, { id }) => {
  const format = new URL(request.url).searchParams.get('to') ?? 'pleat'
  if (!Object.hasOwn(EXPORTERS, format)) {
    throw new UserError(`Pleat exports to ${Object.keys(EXPORTERS).join(', ')}, and not to "${format}".`)
  }
  const exporter = EXPORTERS[format as ExportFormat]
  const headers = await downloadHeaders(store, id, exporter)
  return sendDownload(store, { id, as: format as ExportFormat }, headers)
}
