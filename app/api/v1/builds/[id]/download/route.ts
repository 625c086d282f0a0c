import { downloadBuild } from '@/server/api/v1/operations/datasets'

export const GET = downloadBuild.route
