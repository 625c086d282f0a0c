import { z } from 'zod'
import { visibleProjects } from '@/server/store/projects'
import { json } from '../operation'

export const listProjects = json(
  'listProjects',
  {
    method: 'GET',
    path: '/projects',
    rule: 'member',
    summary: 'The projects that you may read',
    answer: z.array(z.object({ id: z.string(), name: z.string() })),
  },
  ({ store }) => visibleProjects(store),
)
