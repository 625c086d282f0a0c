import { route } from '@/server/api/http/route'
import { sendReport } from '@/server/api/http/report'

export const GET = route(sendReport, 'viewer')
