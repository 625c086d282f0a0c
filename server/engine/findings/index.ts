// What went wrong in a run’s context.
export { findingLabel, SEVERITIES, type Finding, type FindingKind } from './finding'
export { HARM_WEIGHTS, reviewCompactions, SIGNS, type CompactionReview } from './harm'
export { InspectedLog } from './inspected-log'
export { OUT_OF_CONTEXT } from './kinds/overflow'
export { FINDING_KINDS, findingsOf } from './registry'
export { findingsFrom } from './with-tail'
