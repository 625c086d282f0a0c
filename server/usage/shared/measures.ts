/** Every dollar of a bill has one of these causes. Stored roll-ups hold their costs in this order. */
export const BILL_CAUSES = [
  'newInput',
  'rereading',
  'expiry',
  'otherBreaks',
  'summarising',
  'output',
] as const
export type BillCause = (typeof BILL_CAUSES)[number]

export const CAUSE_WORDS: Readonly<Record<BillCause, { readonly title: string; readonly meaning: string }>> =
  {
    newInput: { title: 'New input', meaning: 'Text that the model read for the first time' },
    rereading: {
      title: 'Reading the context again',
      meaning: 'Each call pays again for all that came before it',
    },
    expiry: { title: 'Cache expiry', meaning: 'After a pause, the whole context is written anew' },
    otherBreaks: { title: 'Other cache breaks', meaning: 'A compaction, a new model or a changed prompt' },
    summarising: { title: 'Summarising', meaning: 'Calls that wrote summaries of the context' },
    output: { title: 'Output', meaning: 'Replies, tool calls and reasoning' },
  }

/** Every token of a prompt is in one of these parts. */
export const PART_TITLES = {
  hidden: 'Preamble and unlogged text',
  system: 'System prompt',
  schemas: 'Tool schemas',
  unusedSchemas: 'Unused tool schemas',
  user: 'User’s messages',
  summary: 'Summaries',
  agent: 'Agent’s replies',
  reasoning: 'Reasoning',
  observation: 'Tool results',
} as const
export type WindowPart = keyof typeof PART_TITLES

/** The lists that divide a window's tokens. */
export const FILL_LISTS = ['parts', 'tools', 'files', 'unused'] as const
export type FillList = (typeof FILL_LISTS)[number]

/** What the calls of many runs are grouped by, beside time. */
export const USAGE_FACETS = ['folder', 'model', 'agent'] as const
export type UsageFacet = (typeof USAGE_FACETS)[number]

export const REMEDY_IDS = [
  'payback',
  'mask',
  'compactEarlier',
  'longCache',
  'shortCache',
  'dropTools',
] as const
export type RemedyId = (typeof REMEDY_IDS)[number]
