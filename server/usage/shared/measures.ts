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

/** Every token of a prompt is in one of these parts. */
export type WindowPart =
  | 'hidden'
  | 'system'
  | 'schemas'
  | 'unusedSchemas'
  | 'user'
  | 'summary'
  | 'agent'
  | 'reasoning'
  | 'observation'
