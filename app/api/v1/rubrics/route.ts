import { listRubrics } from '@/server/api/v1/operations/grades'

export const GET = listRubrics.route
