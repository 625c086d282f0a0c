import { sendBuild } from '@/server/api/http/builds'
import { route } from '@/server/api/http/route'

export const GET = route(sendBuild, 'viewer')
