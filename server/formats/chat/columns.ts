import type { Header } from '@/server/engine/log'
import type { ColumnField, ReadContext } from '../importer'
import { nameFrom } from '../threads/naming'
import { defined, label, num, parsed, record, sourceText, unread, type JsonRecord } from './json'
import { attemptName, type RowContext } from './runs'

type Field = Exclude<ColumnField, 'messages'> | 'agent' | 'exitReason' | 'cost' | 'budget'

const USUAL: Readonly<Record<Field, readonly string[]>> = {
  tools: ['tools', 'functions', 'tool_definitions', 'available_tools'],
  name: ['name', 'title'],
  task: ['instance_id', 'task_id', 'problem_id', 'query_id', 'task_name', 'task'],
  benchmark: ['benchmark', 'dataset', 'dataset_name', 'data_source', 'suite', 'domain', 'env_name'],
  attempt: ['attempt', 'trial', 'rollout', 'epoch'],
  model: ['model', 'model_name'],
  outcome: ['resolved', 'success', 'is_resolved', 'correct', 'is_correct', 'passed', 'outcome', 'target'],
  reward: ['reward', 'score', 'result'],
  referenceAnswer: ['reference_answer', 'correct_answer', 'ground_truth', 'gold_answer'],
  agent: ['agent', 'agent_name', 'scaffold'],
  exitReason: ['exit_status', 'exit_reason', 'termination_reason'],
  cost: ['cost', 'total_cost'],
  budget: ['context_window', 'context_budget'],
}

/** A column by its name, or a field inside one by a dotted path. */
export const valueAt = (row: JsonRecord, path: string): unknown =>
  row[path] ??
  (path.includes('.')
    ? path.split('.').reduce<unknown>((value, key) => record(parsed(value))[key], row)
    : row[path])

const SUCCESS = /^(true|yes|success|succeeded|resolved|pass|passed|correct)$/i
const FAILURE = /^(false|no|failure|fail|failed|unresolved|incorrect)$/i

/** A full reward is a success, as tau-bench counts it. */
export const outcomeOfReward = (reward: number | undefined): Header['outcome'] =>
  reward === undefined ? undefined : reward >= 1 - 1e-6 ? 'success' : 'failure'

/** A verdict given as a boolean, a word, or 0 or 1. */
export function readOutcome(value: unknown): Header['outcome'] {
  const number = num(value)
  if (number !== undefined) return number === 0 || number === 1 ? outcomeOfReward(number) : undefined
  const word = typeof value === 'boolean' ? String(value) : (label(value)?.trim() ?? '')
  if (SUCCESS.test(word)) return 'success'
  return FAILURE.test(word) ? 'failure' : undefined
}

/** Some data sets hold a whole problem statement under a name that others use for an id. */
function shortLabel(value: unknown): string | undefined {
  const text = label(value)
  return text !== undefined && text.length <= 200 ? text : undefined
}

const wholeBudget = (value: unknown): number | undefined => {
  const budget = num(value) ?? 0
  return Number.isSafeInteger(budget) && budget > 0 ? budget : undefined
}

/** The columns of a data-set row: those that the user named, else the usual ones, also inside `metadata`. */
export class RowColumns {
  readonly #read: string[]
  /** A table that was flattened has columns such as `metadata.model`. */
  readonly #hasMetadata: boolean

  constructor(
    readonly row: JsonRecord,
    readonly named: ReadContext['columns'],
    alreadyRead: readonly string[],
  ) {
    this.#read = [...alreadyRead]
    this.#hasMetadata = row.metadata != null || Object.keys(row).some((name) => name.startsWith('metadata.'))
  }

  get<T>(field: Field, read: (value: unknown) => T | undefined): T | undefined {
    const chosen = (this.named as Partial<Record<Field, string>>)[field]
    const own = USUAL[field]
    const usual = this.#hasMetadata ? [...own, ...own.map((name) => `metadata.${name}`)] : own
    for (const path of chosen === undefined ? usual : [chosen]) {
      const value = read(valueAt(this.row, path))
      if (value === undefined) continue
      this.#read.push(path)
      return value
    }
    return undefined
  }

  /** Call it last: the columns that are still unread go to `extra`. */
  header(place: RowContext): Omit<Header, 'format' | 'fidelity'> {
    const [task, attempt] = [this.get('task', shortLabel), this.get('attempt', shortLabel)]
    const reward = this.get('reward', num)
    const ownId = shortLabel(this.row.id ?? this.row.traj_id ?? this.row.trajectory_id ?? this.row.custom_id)
    return defined({
      name:
        this.get('name', shortLabel) ??
        (task === undefined ? (nameFrom(ownId) ?? place.name) : attemptName(task, attempt)),
      task,
      benchmark: task === undefined ? undefined : this.get('benchmark', shortLabel),
      attempt,
      agent: this.get('agent', shortLabel),
      model: this.get('model', shortLabel),
      budget: this.get('budget', wholeBudget),
      outcome: this.get('outcome', readOutcome) ?? readOutcome(reward),
      reward,
      exitReason: this.get('exitReason', shortLabel),
      referenceAnswer: this.get('referenceAnswer', (value) => sourceText(value) || undefined),
      cost: this.get('cost', num),
      extra: unread(this.row, this.#read),
    })
  }
}
