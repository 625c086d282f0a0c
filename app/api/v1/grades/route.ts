import { listGrades } from '@/server/api/v1/operations/grades'

export const GET = listGrades.route
