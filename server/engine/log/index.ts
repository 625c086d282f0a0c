// A log, the fold that gives a context at any call, its rendering, and its skeleton of sizes.
export { calledActions, parsedArguments, writtenAction } from './actions'
export { opaqueContent } from './blocks'
export { bindsReasoning } from './bound-reasoning'
export { askedThinking, asksLongLifetime, effortOf } from './call-terms'
export { Context, type Slot } from './context'
export { countsOf, isOwnCall, recordedSums, type Counts } from './counts'
export {
  eventSchema,
  type Answerer,
  type CacheBreakpoint,
  type CallEvent,
  type Cause,
  type Event,
  type MaskEvent,
  type MessageEvent,
  type Origin,
  type PreambleEvent,
  type ReleaseEvent,
  type ReplaceEvent,
  type Splice,
  type Transient,
  type Usage,
} from './events'
export { contextAfter, contextBefore, foldOf, type Full } from './fold'
export { hashItem } from './item-hash'
export {
  CUT_CHARS,
  DIGEST_MARK,
  headlineOf,
  kernelRecordOf,
  outputLimit,
  Seqs,
  variableSchema,
  withoutVariables,
  type KernelRecord,
  type Variable,
} from './kernel'
export { labelsOf } from './labels'
export { laneHistory } from './lane-history'
export { lessonBlock, LESSONS_LABEL, withLessons } from './lessons'
export { LaneWriter, LogBuilder, type CallDraft, type EventDraft } from './log-builder'
export {
  headerSchema,
  laneSchema,
  logSchema,
  MAIN_LANE,
  type Header,
  type Lane,
  type Log,
  type OutcomeVerdict,
} from './log'
export { measure, measureTail } from './measure'
export { LogMemo } from './memo'
export { archivedItems, MANAGE_CONTEXT_TOOL, QUERY_MEMORY_TOOL, summaryText } from './memory/acm'
export { RECALL_TOOL } from './memory/recall'
export { COMPRESS_TOOL, compressedItems, PRESSURE, pressure, type StepRange } from './memory/swe-mem'
export {
  extraSchema,
  itemSchema,
  toolSchema,
  type Extra,
  type ImagePart,
  type Item,
  type Part,
  type Role,
  type TextPart,
  type Tool,
  type ToolCallPart,
  type ToolResultPart,
} from './message-schema'
export { isObservation, isSummary, partText, text, textOf, toolCallsOf, toolResultOf } from './message'
export { parseJson } from './nesting'
export { insertedBy, Numberer, numbering, type Numbered } from './numbering'
export type { EntryNumber, EventNumber, MessageNumber, StepNumber } from './numbers'
export {
  OUTCOME_SOURCES,
  OUTCOMES,
  outcomeSourceOf,
  outcomeText,
  SOURCE_OF_DECIDER,
  SOURCE_WORDS,
  withoutEnding,
  type Outcome,
  type OutcomeSource,
} from './outcome'
export { packSkeleton, unpackSkeleton, type PackedSkeleton } from './pack'
export { FIRST_ITEM_SEGMENT, Prompt, SYSTEM_SEGMENT, TOOLS_SEGMENT } from './prompt'
export { promptAt, Prompts, type PromptSettings } from './prompts'
export { KERNEL_TOOLS, RECALL_TOOLS } from './recall-tools'
export { renderRulesFor, type RenderRules } from './render-rules'
export { maskedParts, render, withSuffix, type Rendered, type RenderedMessage } from './render'
export { laneRules, renderedAt, requestAt } from './request'
export { commonStart, isSameValue, sharingWith, type SharedLog } from './sharing'
export { Sizer } from './sizer'
export {
  UNCALIBRATED,
  type Bare,
  type Sized,
  type SizedItem,
  type Skeleton,
  type SkeletonCall,
  type SkeletonEvent,
  type SkeletonLane,
  type SkeletonMessage,
} from './skeleton'
export { BARE_PAIRING, FULL_PAIRING, isHead, spanText, Steps, stepsNamed } from './steps'
export { fileUseOf } from './subjects'
export { readCall } from './syntax/read'
export { syntaxOf, type Syntax } from './syntax/syntax'
export { labelsFrom, skeletonFrom, type LogTail, type TailedPart } from './tail'
export { isSerialId, mayBeSameTask, taskOf, taskParts } from './task'
export { validate } from './validate'
export {
  toChatMessage,
  toChatRequest,
  toChatTool,
  type ChatMessage,
  type ChatRequest,
  type ChatTool,
} from './wire'
