import { route } from '@/server/api/http/route'
import { sendExport } from '@/server/api/http/export'

export const GET = route(sendExport, 'viewer')
