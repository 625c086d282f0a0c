/** How a list of compactions can be ordered. In each, the worst comes first. */
export const COMPACTION_SORTS = ['harm', 'removedTokens', 'reduction', 'budgetUsed'] as const

export type CompactionSort = (typeof COMPACTION_SORTS)[number]
