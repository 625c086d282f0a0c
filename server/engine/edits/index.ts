// A teacher’s edits, and the branches that they make.
export { anchorOf, findAnchor } from './anchor'
export { anchorEdit, applyEdits, draftOf, shownLog } from './apply'
export { authorshipOf, authorshipText, editIdIn, editIdOf, rewriterOf, type Authorship } from './authorship'
export {
  anchorSchema,
  branchSchema,
  editSchema,
  reviewSchema,
  teacherEditSchema,
  type Anchor,
  type Branch,
  type Edit,
  type ModelLabel,
  type TeacherEdit,
} from './branch'
export { checkDraft, leaksOfDraft, TEACHER_WORDS, THINK_LENGTH, type Faults } from './checks'
export { describeDraft, lackOf, summaryOf } from './describe'
export { editDraftSchema, modelLabelSchema, type EditDraft, type StepDraft } from './draft'
export { MEMORY_TOOL_NAMES, methodOf, methodsAdvised, styleOf } from './offer'
export { originalOf } from './original'
export { placeOf } from './place'
export { previewEdit } from './preview'
export { replayPoint, type ReplayEdit } from './replay'
export { CompressionSeries } from './series'
export { suggestPoints } from './suggest'
export { targetsOf } from './targets'
export {
  addVerdict,
  endingEditOf,
  mergeVerdicts,
  verdictFrom,
  verdictsOf,
  withBranchVerdict,
  withVerdicts,
} from './verdicts'
