import type { JobKind } from './kind'
import { embedBankJob, extractJob, importBankJob, judgeJob, trialJob } from './kinds/bank'
import { datasetJob } from './kinds/dataset'
import { downloadJob } from './kinds/download'
import { editJob } from './kinds/edit'
import { checkEndpointJob, downloadModelJob } from './kinds/endpoints'
import { evaluateJob, verifyJob } from './kinds/evaluation'
import { examplesJob } from './kinds/examples'
import { importJob } from './kinds/import'
import { moveJob } from './kinds/move'
import { findSecretJob, purgeJob } from './kinds/purge'
import { questionJob } from './kinds/question'
import { refreshJob } from './kinds/refresh'
import { remediesJob } from './kinds/remedies'
import { replayJob } from './kinds/replay'
import { replaySetJob } from './kinds/replay-set'
import { exactJob } from './kinds/exact'
import { repriceJob } from './kinds/reprice'
import { summariesJob } from './kinds/summaries'
import { sweepJob } from './kinds/sweep'
import { teachJob } from './kinds/teach'
import { buildTracesJob, receiveTracesJob } from './kinds/traces'
import { catchUpJob, importChangesJob, importWatchedJob } from './kinds/watch'

/** To add a kind of job, write a file in `kinds/` and list it here. */
export const JOB_KINDS = {
  import: importJob,
  move: moveJob,
  findSecret: findSecretJob,
  purge: purgeJob,
  edit: editJob,
  download: downloadJob,
  teach: teachJob,
  question: questionJob,
  judge: judgeJob,
  extract: extractJob,
  trial: trialJob,
  embedBank: embedBankJob,
  importBank: importBankJob,
  replay: replayJob,
  replaySet: replaySetJob,
  evaluate: evaluateJob,
  verify: verifyJob,
  checkEndpoint: checkEndpointJob,
  downloadModel: downloadModelJob,
  exact: exactJob,
  refresh: refreshJob,
  reprice: repriceJob,
  summaries: summariesJob,
  sweep: sweepJob,
  remedies: remediesJob,
  dataset: datasetJob,
  examples: examplesJob,
  receiveTraces: receiveTracesJob,
  buildTraces: buildTracesJob,
  importWatched: importWatchedJob,
  importChanges: importChangesJob,
  catchUp: catchUpJob,
} satisfies Record<string, JobKind>
