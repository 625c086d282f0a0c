import { group } from 'd3-array'
import {
  count,
  isRecord,
  label,
  list,
  num,
  parsed,
  record,
  records,
  str,
  timestamp,
  type JsonRecord,
} from '../chat/json'
import { readRole } from '../chat/message'
import type { Importer } from '../importer'
import { excerpt } from '../input/text'
import { anyRecord } from '../transcripts/importers'
import type { TraceSpan } from './otel/spans'
import { readTrace } from './otel/trace'

const camelCase = (row: JsonRecord): JsonRecord =>
  Object.fromEntries(
    Object.entries(row).map(([key, value]) => [
      key.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()),
      value,
    ]),
  )

/** Those of a downloaded trace, of a page of the API, or a row of an export. */
const observationsIn = (value: JsonRecord): JsonRecord[] =>
  records(value.observations ?? record(value.trace).observations ?? value.data ?? [value])
    .map(camelCase)
    .filter(
      (each) =>
        each.traceId != null && 'startTime' in each && typeof each.type === 'string' && 'level' in each,
    )

/** Input and output are JSON in a string, sometimes twice over. */
const unwrapped = (value: unknown): unknown =>
  str(value)?.startsWith('"') ? parsed(list(parsed(`[${str(value)}]`))[0] ?? value) : parsed(value)

/** Gemini's parts in the words of OpenTelemetry's conventions. */
function conventionPart(part: JsonRecord): JsonRecord {
  const [call, response] = [
    record(part.function_call ?? part.functionCall),
    record(part.function_response ?? part.functionResponse),
  ]
  return call.name
    ? { ...call, type: 'tool_call' }
    : response.name
      ? { ...response, type: 'tool_call_response' }
      : part
}

/** LangChain has tool calls in `additional_kwargs`, and may give a result its tool's name as a role. */
function conventionMessage(raw: unknown, role: string): JsonRecord {
  const message = record(raw)
  if (!isRecord(raw) || !['content', 'parts', 'type', 'tool_calls'].some((key) => key in message))
    return { role, content: raw }
  const { additional_kwargs: more, ...fields } = message
  return {
    ...fields,
    ...(message.type == null && { role: message.role == null ? role : (readRole(message.role) ?? 'tool') }),
    tool_calls: message.tool_calls ?? record(more).tool_calls,
    ...(Array.isArray(message.parts) && { parts: records(message.parts).map(conventionPart) }),
  }
}

/** LangChain lists the tools as messages. */
const isDefinition = (message: unknown): boolean =>
  record(message).role === 'tool' &&
  ['function', 'input_schema'].some((key) => key in record(record(message).content))

function contentOf({ input: asked, output: answered, modelParameters }: JsonRecord): JsonRecord {
  const [input, output] = [unwrapped(asked), unwrapped(answered)]
  const [request, response] = [{ ...record(record(input).config), ...record(input) }, record(output)]
  const messages = [request.messages ?? request.contents ?? request.input ?? input ?? []].flat()
  const [choice] = records(response.choices ?? response.candidates)
  const reply =
    choice?.message ??
    choice?.content ??
    response.message ??
    (isRecord(response.content) ? response.content : output)
  const pieces = [reply ?? []].flat()
  const calls = records(pieces).filter((piece) => 'toolName' in piece)
  const tools = [
    ...messages.filter(isDefinition).map((each) => record(each).content),
    ...list(request.tools ?? response.tools),
  ]
  return {
    'gen_ai.input.messages':
      input == null
        ? undefined
        : messages.filter((each) => !isDefinition(each)).map((each) => conventionMessage(each, 'user')),
    'gen_ai.system_instructions':
      request.system ??
      request.system_instruction ??
      response.instructions ??
      record(modelParameters).instructions,
    'gen_ai.tool.definitions': tools,
    // A whole response of the Responses API is read as it is.
    ...(Array.isArray(response.output)
      ? { 'output.value': response }
      : calls.length > 0
        ? { 'ai.response.toolCalls': calls }
        : { 'gen_ai.output.messages': pieces.map((each) => conventionMessage(each, 'assistant')) }),
  }
}

/** Langfuse adds up the counts whose names have "input" or "output" in them: each token is under one of them. */
function usageOf({ usageDetails, usage }: JsonRecord): JsonRecord {
  const counts = Object.entries(record(parsed(usageDetails) ?? usage))
  const sum = (name: RegExp): number | undefined =>
    counts.reduce<number | undefined>(
      (total, [key, value]) => (name.test(key) ? (total ?? 0) + (count(value) ?? 0) : total),
      undefined,
    )
  const [input, read] = [sum(/input/), sum(/cache_read|cached/)]
  // With Gemini, only the total has the reasoning.
  const output = Math.max(sum(/output/) ?? 0, read ? 0 : (sum(/^total$/) ?? 0) - (input ?? 0))
  if (!input && !output) return {}
  return {
    'gen_ai.usage.input_tokens': input,
    'gen_ai.usage.output_tokens': output,
    'gen_ai.usage.cache_read.input_tokens': read,
    'gen_ai.usage.cache_creation.input_tokens': sum(/cache_(creation|write)/),
    'gen_ai.usage.reasoning_tokens': sum(/reasoning/),
  }
}

function spanOf(observation: JsonRecord): TraceSpan {
  const { id, traceId, parentObservationId, name, type, startTime, endTime, level, statusMessage } =
    observation
  const call = type === 'GENERATION' && {
    ...contentOf(observation),
    ...usageOf(observation),
    'gen_ai.response.model': observation.model ?? observation.providedModelName,
    'gen_ai.usage.cost':
      num(record(parsed(observation.costDetails)).total ?? observation.calculatedTotalCost) || undefined,
  }
  return {
    traceId: label(traceId) ?? '',
    id: label(id) ?? '',
    parentId: label(parentObservationId),
    name: label(name) ?? '',
    start: timestamp(startTime),
    end: timestamp(endTime),
    exactStart: 0,
    attributes: { 'openinference.span.kind': call ? 'LLM' : type, ...call },
    events: [],
    error: level === 'ERROR' ? (str(statusMessage) ?? 'Error') : undefined,
    droppedAttributes: 0,
    resource: {},
  }
}

/** Langfuse's traces and observations, read as the OpenTelemetry spans that they stand for. A run is a trace. */
export const langfuse: Importer = {
  format: 'langfuse',
  detect: anyRecord((value) => observationsIn(value).length > 0),
  async *read(file, { warn }) {
    const spans: TraceSpan[] = []
    for await (const { value } of file.records(warn))
      for (const each of observationsIn(record(value))) spans.push(spanOf(each))
    for (const [id, trace] of group(spans, ({ traceId }) => traceId)) {
      const log = readTrace(trace)
      if (log) yield { trajectory: { ...log, header: { ...log.header, format: 'langfuse' } } }
      else warn(`Skipped the trace ${excerpt(id)}, which has no generation.`)
    }
  },
}
