import { route } from '@/server/api/http/route'
import { answerTrpc } from '@/server/api/http/trpc'

// Each procedure has a rule of its own.
export const GET = route(answerTrpc, 'anyone')
export const POST = GET
