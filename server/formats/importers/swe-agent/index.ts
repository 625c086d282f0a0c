import { UserError } from '@/server/common/control'
import { LogBuilder, type Header, type Log } from '@/server/engine/log'
import { Caveats } from '../../chat/caveats'
import { readOutcome } from '../../chat/columns'
import {
  count,
  defined,
  label,
  list,
  num,
  parsed,
  record,
  records,
  unread,
  type JsonRecord,
} from '../../chat/json'
import { attemptName, instanceIdIn, readRuns, warnOfSkipped, type RowContext } from '../../chat/runs'
import type { Importer } from '../../importer'
import { HistoryWriter } from './history'

const format = 'swe-agent'

/** The edited files repeat the submission at three window sizes. */
const INFO_KEYS = ['exit_status', 'swe_agent_version', 'edited_files30', 'edited_files50', 'edited_files70']
const RUN_KEYS = ['history', 'trajectory', 'info', 'replay_config', 'attempts']

function readHeader(
  run: JsonRecord,
  config: JsonRecord,
  place: RowContext,
  attempt?: string,
): Omit<Header, 'fidelity'> {
  const info = record(run.info)
  const model = record(record(config.agent).model)
  const task = label(record(config.problem_statement).id ?? run.instance_id) ?? instanceIdIn(place.name)
  return {
    name: attemptName(task ?? place.name, attempt),
    format,
    task,
    attempt,
    agent: ['SWE-agent', label(info.swe_agent_version)].filter(Boolean).join(' '),
    model: label(model.name),
    budget: count(model.max_input_tokens) || undefined,
    outcome: readOutcome(info.resolved ?? run.resolved),
    exitReason: label(info.exit_status),
    cost: num(record(info.model_stats).instance_cost) || undefined,
    extra: unread({ ...run, ...info }, [...RUN_KEYS, ...INFO_KEYS]),
  }
}

function caveatsOf(
  history: readonly JsonRecord[],
  steps: readonly JsonRecord[],
  config: JsonRecord,
): Caveats {
  const caveats = new Caveats()
  caveats.add('SWE-agent records token totals only, so no call has recorded usage.')
  if (history.some((entry) => list(entry.tool_calls).length > 0))
    caveats.add('The tool definitions are not in the log.')
  if (config.agent == null && !steps.some((step) => step.query ?? step.messages)) {
    caveats.addGap(
      'The log does not name its history processor, so every observation is shown whole. By default, SWE-agent 0.x hid all but the last five.',
    )
  }
  return caveats
}

function readAttempt(run: JsonRecord, place: RowContext, attempt?: string): Log {
  const isEntry = (entry: unknown): boolean => label(record(entry).role) !== undefined
  const history = records(run.history).filter(isEntry)
  if (history.length === 0) throw new UserError('its history has no messages.')
  warnOfSkipped(place, list(run.history), isEntry)
  const steps = records(run.trajectory)
  const config = record(parsed(run.replay_config))
  const agent = record(config.agent)
  const { temperature, top_p } = record(agent.model)
  const header = readHeader(run, config, place, attempt)
  const caveats = caveatsOf(history, steps, config)

  const log = new LogBuilder()
  new HistoryWriter(log, history, steps, {
    call: { model: header.model, settings: unread({ temperature, top_p }, []) },
    processors: records(agent.history_processors ?? [agent.history_processor]),
    caveats,
  }).write()
  return log.finish(defined({ ...header, ...caveats.header }))
}

/** A retry loop saves every attempt, and repeats the chosen one at the top level. */
function readRun(value: unknown, place: RowContext): Log[] {
  const run = record(value)
  const attempts = records(run.attempts).filter(isAttempt)
  if (attempts.length === 0) return [readAttempt(run, place)]
  return attempts.map((attempt, index) => readAttempt(attempt, place, String(index + 1)))
}

/** A demonstration can have a history and nothing else. */
const isAttempt = (run: JsonRecord): boolean =>
  records(run.history).some(
    (entry) => entry.role != null && (entry.agent != null || Array.isArray(run.trajectory)),
  )

/**
 * The `.traj` files of SWE-agent 0.x and 1.x.
 * Version 0.x names neither its history processor nor its task, which is taken from the file's name.
 */
export const sweAgent: Importer = {
  format,
  detect: ({ values }) =>
    records(values).some((run) => isAttempt(run) || records(run.attempts).some(isAttempt)),
  read: (file, context) => readRuns(file, context, readRun),
}
