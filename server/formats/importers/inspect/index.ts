import { isUserError } from '@/server/common/control'
import { isRecord, list, record, type JsonRecord } from '../../chat/json'
import type { Importer, ReadContext, SourceFile, Warn } from '../../importer'
import { headOf } from '../../input/source-file'
import { isZip, openZip } from '../../input/zip'
import type { Run } from '../../shared/run'
import { readSample } from './sample'

/** The entries that mark a `.eval` zip. A log whose evaluation has not ended has only the second of them. */
const HEADERS = ['header.json', '_journal/start.json']
const SAMPLE_ENTRY = /^samples\/.*_epoch_\d+\.json$/s

const isLog = (value: unknown): boolean => 'task' in record(record(value).eval) && 'plan' in record(value)

const isSample = (value: unknown): value is JsonRecord =>
  isRecord(value) && 'epoch' in value && 'id' in value && ('target' in value || 'events' in value)

const isEval = (entries: readonly string[]): boolean =>
  entries.includes('_journal/start.json') ||
  (entries.includes('header.json') && entries.some((name) => SAMPLE_ENTRY.test(name)))

/** A damaged entry is reported, and the other samples are still read. */
async function valueOf(entry: SourceFile, name: string, warn: Warn): Promise<unknown> {
  try {
    for await (const { value } of entry.records((message) => warn(`${name}: ${message}`))) return value
  } catch (error) {
    if (!isUserError(error)) throw error
    warn(`${name}: ${error.message}`)
  }
  return undefined
}

async function* readEval(file: SourceFile, { warn, note }: ReadContext): AsyncIterable<Run> {
  const entries = new Map(
    (await openZip(file)).map((entry) => [entry.path.slice(file.path.length + 1), entry]),
  )
  let log: unknown
  for (const name of HEADERS) {
    const entry = entries.get(name)
    log ??= entry && (await valueOf(entry, name, warn))
  }
  const { compare } = new Intl.Collator('en', { numeric: true })
  const samples = [...entries].filter(([name]) => SAMPLE_ENTRY.test(name)).sort(([a], [b]) => compare(a, b))
  for (const [name, entry] of samples) {
    const sample = await valueOf(entry, name, warn)
    note?.(sample)
    if (isSample(sample)) yield { trajectory: readSample(record(log), sample) }
    else warn(`Skipped ${name}, which is not a sample.`)
  }
}

async function* readJson(file: SourceFile, warn: Warn): AsyncIterable<Run> {
  for await (const { value, line } of file.records(warn)) {
    const [log, samples] = isLog(value) ? [record(value), list(record(value).samples)] : [{}, [value]]
    if (samples.length === 0) warn('The log has no samples. Was it written with --no-log-samples?', line)
    for (const [index, sample] of samples.entries()) {
      if (isSample(sample)) yield { trajectory: readSample(log, sample) }
      else warn(`Skipped sample ${index + 1}, which has no id or epoch.`, line)
    }
  }
}

/**
 * Inspect AI's logs, as JSON or as `.eval` zips, and samples on their own. A run is a sample in one epoch.
 * Messages are logged before a provider adapts them, so a system prompt that the provider adds is missing.
 */
export const inspect: Importer = {
  format: 'inspect',
  detect: ({ values, entries }) =>
    entries
      ? isEval(entries)
      : values.some((value) => isLog(value) || (isSample(value) && 'events' in value && 'target' in value)),
  async *read(file, context) {
    yield* isZip(await headOf(file, 4)) ? readEval(file, context) : readJson(file, context.warn)
  },
}
