import { textOf } from '@/server/engine/log'
import { RowColumns } from '../chat/columns'
import { isRecord, label, list, record, records, str, type JsonRecord } from '../chat/json'
import { readMessage } from '../chat/message'
import type { RowContext } from '../chat/runs'
import { readTools } from '../chat/tools'
import { readUsage, usageFrom } from '../chat/usage'
import type { Importer } from '../importer'
import { anyRecord, documentImporter } from '../transcripts/importers'
import type { Transcript } from '../transcripts/transcript'

const ONE_USAGE = 'A rollout has one usage, which is the last call’s or a total, so its calls have none.'

function map(row: JsonRecord, to: Transcript, place: RowContext): void {
  const [request, response] = [record(row.responses_create_params), record(row.response)]
  const asked = (
    typeof request.input === 'string' ? [{ role: 'user', content: request.input }] : list(request.input)
  ).flatMap(readMessage)
  const system = asked[0]?.role === 'system' && request.instructions == null ? asked.shift() : undefined
  to.preamble({
    system: system ? textOf(system.parts) : str(request.instructions),
    tools: readTools(request.tools),
  })
  to.model = label(response.model)
  // Replies in the input were given with the task. The output is the whole episode, results included.
  for (const { role, parts } of asked) to.say(role, parts)
  const replies = new Set<NonNullable<Transcript['open']>>()
  for (const item of records(response.output)) {
    for (const { role, parts } of readMessage(item)) {
      if (role === 'assistant') replies.add(to.extend(parts))
      else to.say(role, parts)
    }
    // A rollout for training has each call's token ids on its last item.
    const usage = usageFrom({
      prompt: list(item.prompt_token_ids).length,
      output: list(item.generation_token_ids).length,
    })
    if (usage && to.open) [to.open.call.usage, to.open] = [usage, undefined]
  }
  const [first] = replies
  if (first && replies.size === 1) first.call.usage = readUsage(response.usage, response) ?? first.call.usage
  else if (!first?.call.usage) to.caveats.set(ONE_USAGE, 'note')
  const columns = {
    task_id: row._ng_task_index,
    trial: row._ng_rollout_index,
    ...row,
    usage: response.usage,
    model: to.model,
  }
  Object.assign(
    to.header,
    new RowColumns(columns, place.columns, ['responses_create_params', 'response']).header(place),
  )
}

/** NeMo Gym's rollouts, one on each line. */
export const nemoGym: Importer = {
  ...documentImporter({ format: 'nemo-gym', agent: 'NeMo Gym', map }),
  detect: anyRecord((row) => isRecord(row.responses_create_params) && isRecord(row.response)),
}
