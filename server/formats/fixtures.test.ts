import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { expect, it } from 'vitest'
import { IMPORTERS } from './registry'
import { expectFacts } from './testing/facts'

/**
 * Counted in each file: the model calls that succeeded, the tool calls (a command in a reply's text is none), the prompt
 * tokens (null is not checked), and a text that must be kept.
 */
const FIXTURES: Record<
  string,
  [file: string, calls: number, tools: number, tokens: number | null, text: string]
> = {
  pleat: ['version-1.json', 4, 4, null, 'r3 r3'],
  acm: ['keep-call.json', 6, 5, null, 'Document 3.'],
  'swe-agent': ['v0.traj', 2, 0, null, 'def noon():'],
  'mini-swe-agent': ['v1.traj.json', 2, 0, 300, 'Try cat clock.py.'],
  'tau-bench': ['tau.json', 2, 2, null, 'In Oslo.'],
  atif: ['1.0.json', 2, 1, 200, 'Add 2 and 2'],
  'claude-code': ['stream.jsonl', 3, 1, 150, 'Nothing here'],
  codex: ['0.20.jsonl', 2, 1, null, 'One file'],
  'gemini-cli': ['document.json', 2, 1, 200, 'print(1)'],
  openhands: ['sdk.jsonl', 3, 3, null, 'No such folder'],
  inspect: ['nan.json', 2, 0, 10, 'What is the book about?'],
  otel: ['genai.jsonl', 3, 1, null, 'You run the harbour.'],
  scroll: ['run/trajectory.json', 8, 8, 3600, 'The table is long.'],
  pi: ['tree.jsonl', 4, 1, 520, 'Tried one way'],
  'openclaw-telemetry': ['snapshots.jsonl', 3, 1, 390, 'It rains'],
  opencode: ['export.json', 5, 2, 600, 'In clock.py'],
  'qwen-code': ['compressed.jsonl', 3, 1, 300, 'def noon():'],
  'copilot-cli': ['events.jsonl', 4, 1, null, 'Wrong turn'],
  'codex-exec': ['parallel.jsonl', 3, 3, null, 'b.py'],
  droid: ['compacted.jsonl', 2, 1, null, 'def noon():'],
  cursor: ['stream.jsonl', 2, 1, null, 'def noon():'],
  kimi: ['agents/main/wire.jsonl', 3, 2, 360, 'A reminder'],
  goose: ['export.json', 2, 2, 200, 'def noon():'],
  continue: ['editor.json', 3, 1, null, 'clock.py'],
  amp: ['thread.json', 2, 1, 200, 'def noon():'],
  cline: ['s1/s1.messages.json', 2, 1, 200, 'You code.'],
  aider: ['history.md', 3, 0, 4000, 'A quote'],
  'nemo-gym': ['rollouts.jsonl', 2, 1, 8, 'You code.'],
  langfuse: ['langchain.json', 2, 1, 200, 'def noon():'],
  requests: ['anthropic.jsonl', 2, 1, 4060, 'At noon.'],
  sharegpt: ['rows.json', 4, 1, null, 'Action: weather Rome'],
  anthropic: ['request-and-response.json', 2, 2, null, 'timed out'],
  openai: ['rows.jsonl', 3, 2, null, 'In Oslo.'],
}

it.each([...new Set(IMPORTERS.map(({ format }) => format))])(
  '%s has a fixture that gives its facts',
  async (format) => {
    expect(Object.keys(FIXTURES), 'Add a small file to importers/fixtures, and its facts here').toContain(
      format,
    )
    const [file, modelCalls, toolCalls, promptTokens, text] = FIXTURES[format]!
    const content = readFileSync(new URL(`importers/fixtures/${format}/${file}`, import.meta.url))
    await expectFacts(basename(file), content, format, {
      modelCalls,
      toolCalls,
      promptTokens,
      needles: [text],
    })
  },
)
