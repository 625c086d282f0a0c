import { route } from '@/server/api/http/route'
import { openApiDocument } from '@/server/api/v1/openapi'
import { OPERATIONS } from '@/server/api/v1/registry'

export const GET = route(async () => Response.json(openApiDocument(OPERATIONS)), 'anyone')
