import { defined, isRecord, record } from '../chat/json'
import type { Importer } from '../importer'
import { MB } from '../input/limits'
import { readExchange, wrappedBody } from '../requests/exchange'
import { Threader } from '../requests/threader'
import { titleOf } from '../requests/title'
import { writeRun } from '../requests/write'
import type { Run } from '../shared/run'
import { stemOf } from '../threads/naming'

/** Any later request may continue any run, so runs are held to the end of the file, or up to this much text. */
const HELD_TEXT = 128 * MB

function* runsOf(threader: Threader, stem: string): Iterable<Run> {
  for (const turns of threader.runs.values()) {
    const { session, call } = turns[0]?.request ?? {}
    const name = threader.runs.size === 1 ? stem : `${stem}: ${titleOf(turns) ?? session ?? 'untitled'}`
    yield {
      trajectory: writeRun(turns, defined({ name, format: 'requests', sourceId: session ?? call?.id })),
    }
  }
}

/** Rows of messages with a response are a data set, unless one row's messages continue those of another. */
function someContinue(values: readonly unknown[]): boolean {
  const threader = new Threader()
  const requests = values.flatMap((value) => readExchange(value) ?? [])
  for (const request of requests) threader.add(request)
  return [...threader.runs.values()].flat().some(({ link }) => link?.afterReply)
}

const isWrappedPair = (value: unknown): boolean =>
  isRecord(value) &&
  Object.keys(value).some((key) => key.startsWith('resp')) &&
  wrappedBody(value) !== undefined

/**
 * Request and response pairs of OpenAI chat, Responses or Anthropic, as proxies log them.
 * A second attempt that repeats an abandoned opening within a minute looks just like a retry, and is read as one.
 */
export const requests: Importer = {
  format: 'requests',
  detect: ({ values }) => values.length > 1 && (values.some(isWrappedPair) || someContinue(values)),
  async *read(file, { warn }) {
    let threader = new Threader()
    for await (const { value, line } of file.records(warn)) {
      const request = readExchange(value)
      if (request) threader.add(request)
      // A proxy also logs calls to other endpoints. They are skipped without a warning.
      else if (record(record(value).request).url == null)
        warn('Skipped a record that holds no chat request.', line)
      if (threader.size < HELD_TEXT) continue
      warn(
        'The file is too large to thread as a whole. A run that is under way at this line is split in two.',
        line,
      )
      yield* runsOf(threader, stemOf(file.path))
      threader = new Threader()
    }
    yield* runsOf(threader, stemOf(file.path))
  },
}
