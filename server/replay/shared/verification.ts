import { hashText } from '@/server/common/hash'
import type { Edit } from '@/server/engine/edits'

/** A branch, as far as a verification is about it. */
export interface EditedBranch {
  readonly id: string
  readonly parent?: string | null | undefined
  readonly edits: readonly Edit[]
}

/** The edits of a branch, after those of the branches that it grew from. */
export function editsUpTo(branches: readonly EditedBranch[], id: string | null | undefined): Edit[] {
  const branch = branches.find((known) => known.id === id)
  return branch ? [...editsUpTo(branches, branch.parent), ...branch.edits] : []
}

const inOrder = (_key: string, value: unknown): unknown =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value

/** Names what a branch's edits say. It outlasts an export and an import, and no change of an edit. */
export const digestOfEdits = (branches: readonly EditedBranch[], id: string): string =>
  hashText(
    JSON.stringify(
      editsUpTo(branches, id).map((edit) => ({ ...edit, author: undefined })),
      inOrder,
    ),
  )
