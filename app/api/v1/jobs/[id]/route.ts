import { readJob } from '@/server/api/v1/operations/uploads'

export const GET = readJob.route
