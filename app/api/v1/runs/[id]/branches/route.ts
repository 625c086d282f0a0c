import { listBranches } from '@/server/api/v1/operations/runs'

export const GET = listBranches.route
