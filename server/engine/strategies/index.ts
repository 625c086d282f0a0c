// The strategies, and the one stepper that applies their ops.
export { acm } from './acm'
export { appendOnly } from './append-only'
export { guarded } from './guard'
export { maskOf } from './mask'
export { fieldsOf, fullName, type ParamField } from './params'
export { withRecall } from './recall'
export { recordedStrategy } from './recognise'
export { configure, STRATEGIES, strategyNamed, type Configured } from './registry'
export {
  paramValueSchema,
  parseAssignments,
  parseSetting,
  parseValue,
  settingSchema,
  settingText,
  splitAssignment,
  type Setting,
} from './setting'
export { archiveDraft, replaceDraft, type WrittenSummary, type WrittenText } from './stepper/drafts'
export { GrowingLog, type Unplaced } from './stepper/growing-log'
export { repeatsOf } from './stepper/hindsight'
export { resultNamesOf } from './stepper/names'
export { isAnswered } from './stepper/recorded'
export { TextLane } from './stepper/text-lane'
export {
  NO_OPS,
  type Op,
  type ParamValue,
  type Policy,
  type Strategy,
  type StrategyParams,
  type SummariseOp,
  type SummarySize,
} from './strategy'
export { seededRandom } from './swe-mem'
