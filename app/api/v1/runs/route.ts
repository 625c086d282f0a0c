import { listRuns } from '@/server/api/v1/operations/runs'
import { uploadRuns } from '@/server/api/v1/operations/uploads'

export const GET = listRuns.route
export const POST = uploadRuns.route
