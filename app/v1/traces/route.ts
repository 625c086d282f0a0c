import { route } from '@/server/api/http/route'
import { receiveTraces } from '@/server/api/http/traces'

export const POST = route(receiveTraces, 'teacher')
