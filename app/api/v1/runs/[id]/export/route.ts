import { exportRun } from '@/server/api/v1/operations/runs'

export const GET = exportRun.route
