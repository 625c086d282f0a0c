import { join } from 'node:path'
import { readContent } from '../chat/content'
import { count, label, record, records, str, type JsonRecord } from '../chat/json'
import { usageFrom } from '../chat/usage'
import type { Importer } from '../importer'
import { anyRecord, documentImporter } from '../transcripts/importers'
import type { Transcript } from '../transcripts/transcript'

function map({ id, title, messages }: JsonRecord, to: Transcript): void {
  Object.assign(to.header, { sourceId: label(id), name: str(title) })
  for (const { role, content, usage: counts, meta } of records(messages)) {
    const {
      model,
      timestamp,
      inputTokens,
      cacheReadInputTokens: read,
      cacheCreationInputTokens: written,
      ...more
    } = record(counts)
    to.at(timestamp ?? record(meta).sentAt)
    if (role === 'assistant') {
      to.header.budget = count(more.maxInputTokens) || to.header.budget
      const usage = usageFrom({ uncached: inputTokens, read, written, output: more.outputTokens })
      if (records(content).length > 0) to.reply(readContent(content), { model: label(model), usage })
      continue
    }
    for (const block of records(content)) {
      const { status, result, error } = record(block.run)
      if (block.type === 'summary')
        to.compact({ cause: 'summary', summary: str(record(block.summary).summary ?? block.summary) })
      if (block.type === 'tool_result')
        to.result({
          callId: block.toolUseID,
          content: result ?? record(error).message ?? status,
          isError: status === 'error',
        })
    }
    to.say(
      'user',
      readContent(records(content).filter(({ type }) => type !== 'tool_result' && type !== 'summary')),
    )
  }
}

/** Amp's threads, as `amp threads export` writes them. Its source is closed, so this follows public logs and other readers. */
export const amp: Importer = {
  ...documentImporter({
    format: 'amp',
    agent: 'Amp',
    lacks: 'its system prompt, its tool definitions, the calls of sub-agents or the wording of results',
    map,
  }),
  detect: anyRecord(({ id, messages }) => /^T-[\da-f]{8}-/.test(str(id) ?? '') && Array.isArray(messages)),
  folders: ({ env, home }) => [
    {
      agent: 'Amp',
      path: join(env.XDG_DATA_HOME || join(home, '.local', 'share'), 'amp', 'threads'),
      files: ['T-*.json'],
    },
  ],
}
