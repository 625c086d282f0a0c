import { route } from '@/server/api/http/route'

export const GET = route(async () => Response.json({ status: 'ok' }), 'anyone')
