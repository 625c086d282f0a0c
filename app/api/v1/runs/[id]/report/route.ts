import { getReport } from '@/server/api/v1/operations/runs'

export const GET = getReport.route
