import { route } from '@/server/api/http/route'
import { receiveFiles } from '@/server/api/http/uploads'

export const POST = route(receiveFiles, 'teacher')
