import { route } from '@/server/api/http/route'
import { sendImage } from '@/server/api/http/images'

export const GET = route(sendImage, 'viewer')
