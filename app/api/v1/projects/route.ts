import { listProjects } from '@/server/api/v1/operations/projects'

export const GET = listProjects.route
