import type { Run } from '@/server/formats/shared/run'

/** True for a run that is only a recorded log, with no work of people to merge with what is stored. */
export const isBare = ({ branches, grades, comments, rubrics }: Run): boolean =>
  [branches, grades, comments, rubrics].every((work) => !work?.length)
