import { PLEAT_VERSION } from '../pleat-file'
import type { Exporter } from './exporter'

export const pleat: Exporter = {
  name: 'pleat',
  title: 'Pleat, with branches and grades',
  extension: 'pleat.json',
  mediaType: 'application/json',
  write: ({ trajectory, branches, grades, comments, rubrics, head }) =>
    JSON.stringify({
      format: 'pleat',
      version: PLEAT_VERSION,
      head,
      trajectory,
      branches,
      grades,
      comments,
      rubrics,
    }),
}
