import { listBuilds } from '@/server/api/v1/operations/datasets'

export const GET = listBuilds.route
