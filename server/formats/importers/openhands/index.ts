import { join } from 'node:path'
import { isUserError } from '@/server/common/control'
import { list, record, records, type JsonRecord } from '../../chat/json'
import type { Importer, SourceFile, Warn } from '../../importer'
import type { Run } from '../../shared/run'
import { stemOf } from '../../threads/naming'
import { companionObjects, firstObject, warnAbout } from '../../threads/records'
import { EVENT_LISTS, isEvent, RunReader } from './run'

const NOT_AN_EVENT = 'Skipped a record that is not an event.'

/** In 2024 a history was a list of [action, observation] pairs, and with delegates a list of such lists. */
const eventsIn = (value: unknown): readonly unknown[] =>
  (Array.isArray(value)
    ? value
    : list(EVENT_LISTS.map((key) => record(value)[key]).find(Array.isArray))
  ).flat(2)

/** The number in the name of a file of one event: `12.json`, or the SDK's `event-00012-<id>.json`. */
const numberOf = (file: SourceFile): number =>
  Number(/^(?:event-)?(\d+)(?:-.*)?$/.exec(stemOf(file.path))?.[1] ?? NaN)

/** Where each event is a file of its own, the first file is imported and the others are its companions. */
async function folderFiles(
  file: SourceFile,
): Promise<{ events: SourceFile[]; state?: SourceFile | undefined }> {
  if (numberOf(file) !== 0 || !(await holdsOneEvent(file))) return { events: [] }
  const events = (await file.neighbours.beside())
    .filter((other) => numberOf(other) > 0)
    .sort((a, b) => numberOf(a) - numberOf(b))
  return { events, state: await file.neighbours.file('../base_state.json') }
}

async function holdsOneEvent(file: SourceFile): Promise<boolean> {
  let events = 0
  for await (const { value } of companionObjects(file, () => undefined)) {
    if (!isEvent(value) || ++events > 1) return false
  }
  return events === 1
}

/** A run of evaluation output, or an exported trajectory. One that holds nothing does not lose the others. */
function readRow(row: JsonRecord, name: string, warn: Warn, line: number): Run[] {
  const reader = new RunReader(row)
  for (const event of eventsIn(row)) if (!reader.add(record(event))) warn(NOT_AN_EVENT, line)
  try {
    return [reader.finish(name)]
  } catch (error) {
    if (!isUserError(error)) throw error
    warn('Skipped a run that has no messages.', line)
    return []
  }
}

const isRow = (value: JsonRecord): boolean => EVENT_LISTS.some((key) => key in value)

/**
 * OpenHands' event streams, exports and evaluation output, from before and since its SDK.
 * A condenser that only masks observations leaves no event, so its work cannot be shown.
 */
export const openhands: Importer = {
  format: 'openhands',
  // `base_state.json` is left out: it holds the agent's settings, and can hold its key.
  folders: ({ env, home }) => [
    {
      agent: 'OpenHands',
      path:
        env.OPENHANDS_CONVERSATIONS_DIR ||
        join(env.OPENHANDS_PERSISTENCE_DIR || join(home, '.openhands'), 'conversations'),
      files: ['*/events/event-*.json'],
    },
  ],
  copiesCalls: true,
  detect: ({ values }) =>
    values.some((value) => records([value, ...eventsIn(value).slice(0, 20)]).some(isEvent)),
  async companions(file) {
    const { events, state } = await folderFiles(file)
    return state ? [...events, state] : events
  },
  async *read(file, { warn }) {
    const { events, state } = await folderFiles(file)
    const loose = new RunReader((await firstObject(state)) ?? {})
    let hasLoose = false
    for await (const { value, line } of file.records(warn)) {
      if (isRow(record(value))) yield* readRow(record(value), stemOf(file.path), warn, line)
      else {
        for (const event of [value].flat(2)) {
          if (loose.add(record(event))) hasLoose = true
          else warn(NOT_AN_EVENT, line)
        }
      }
    }
    for (const companion of events) {
      for await (const { value } of companionObjects(companion, warn)) {
        if (!loose.add(value)) warnAbout(companion, warn)(NOT_AN_EVENT)
      }
    }
    if (hasLoose) yield loose.finish(stemOf(file.path))
  },
}
