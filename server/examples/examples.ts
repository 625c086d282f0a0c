import { COMPRESS_TOOL, MANAGE_CONTEXT_TOOL, textOf, type Header, type Log } from '@/server/engine/log'
import { ExampleAgent, ExampleRun, tool, TOOLS } from './agent'
import {
  answer,
  CHECK_RANGE,
  DOCUMENT,
  FIX_COLON,
  FIX_SIGN,
  FIX_UNKNOWN,
  READ_SAMPLE,
  SURVEY,
  TASK,
  TRACE,
  VERIFY,
} from './steps'

const OPEN_MODEL = 'qwen3-coder-30b-a3b-instruct'
const HOSTED_MODEL = 'claude-sonnet-4-5'
const MINUTE = 60_000
const UNKNOWN_FIXED = '`-00:00` means an unknown zone, as `-0000` does.'

const example = (model: string, hour: number): ExampleRun =>
  new ExampleRun(model, Date.UTC(2026, 0, 12, hour))

function finish(
  { example }: ExampleAgent,
  title: string,
  header: Pick<Header, 'agent' | 'budget' | 'outcome' | 'exitReason' | 'sourceId'>,
): Log {
  return example.log.finish({
    name: `Example: ${title}`,
    format: 'example',
    sourceId: `example-${header.agent}`,
    fidelity: 'rebuilt',
    example: true,
    caveats: [
      "Pleat generated this run, and no model wrote it. The model's name only selects cache rules and prices.",
    ],
    task: 'chronolog-colon-offsets',
    model: example.model,
    reward: header.outcome === 'success' ? 1 : 0,
    exitReason: 'submitted',
    ...header,
  })
}

/** The first summary drops the rule for unknown zones, so the fix misses a case. */
function sweMem(): Log {
  const agent = new ExampleAgent(example(OPEN_MODEL, 9), TASK, [...TOOLS, COMPRESS_TOOL])
  agent.play(...SURVEY, ...TRACE)
  agent.compress({
    start: 2,
    end: 12,
    analysis: 'The cause is found, and the files that I read on the way are no longer needed in full.',
    content: `**Steps 2-12: traced the failure.**

- \`parse\` (src/chronolog/parser.py) matches \`RFC3339_PATTERN\`, which allows a colon, and calls \`resolve_zone\`.
- The cause is \`_split_offset\` in src/chronolog/zones.py. It sets \`rest\` to \`text[1:]\`, so \`rest[2:]\` keeps the colon, and returns \`sign * hours * 60 + minutes\`.
- \`merge_lines\` takes any \`ValueError\` for a continuation line, which is why lines vanish.
- Checks: \`pytest\` (15 pass), \`ruff check\`, \`mypy src\`. No file has changed yet.`,
    plan: '1. Add failing cases to tests/test_zones.py.\n2. Fix `_split_offset`.\n3. Run all checks, and update CHANGELOG.md.',
  })
  agent.play(...FIX_COLON, ...FIX_SIGN)
  agent.compress({
    start: 13,
    end: 27,
    analysis: 'Little room is left. Both fixes are in and tested, so the old test output can go.',
    content: `**Steps 13-27: fixed two bugs in \`_split_offset\`.**

1. The colon is now dropped before slicing.
2. The sign covered only the hours, so \`-0330\` was read as \`-0230\`. It now covers the minutes.

Six cases were added to tests/test_zones.py, and \`test_negative_offsets\` passes. Before the fix, 112 lines of tests/data/fleet.log were unreadable.`,
    plan: '1. Check that the range limit still holds with a colon.\n2. Update CHANGELOG.md.\n3. Run all checks.',
  })
  agent.play(...CHECK_RANGE, READ_SAMPLE)
  agent.compress({
    start: 2,
    end: 37,
    analysis:
      'The sample filled the window and showed nothing new. Only the outcome of the work so far matters.',
    content: `**Steps 2-37: the fix is complete.**

- \`_split_offset\` in src/chronolog/zones.py drops the colon, and its sign covers the minutes (\`-0330\` was read as \`-0230\`). Its docstring still says "such as +0100".
- tests/test_zones.py and tests/test_parser.py have new cases, and all pass.
- \`+19:00\` is refused by \`MAX_OFFSET_MINUTES\`.
- All 196 lines of tests/data/fleet.log are now read; 112 were not.`,
    plan: '1. Update CHANGELOG.md and the docstring.\n2. Run `ruff check`, `mypy src` and `pytest`.',
  })
  agent.play(...DOCUMENT, ...VERIFY)
  agent.say(answer())
  return finish(agent, 'SWE-MeM loses a fact', { agent: 'swe-mem', budget: 8192, outcome: 'failure' })
}

/** The summary drops the same rule, and the agent gets it back from the archive. */
function acm(): Log {
  const agent = new ExampleAgent(example(HOSTED_MODEL, 10), TASK, [
    ...TOOLS,
    MANAGE_CONTEXT_TOOL,
    tool('query_memory', 'Ask a question of the messages behind a summary.', {
      summary_id: 'integer',
      query: 'string',
    }),
    tool('delegate', 'Hand a task to a sub-agent with a fresh context, and return its report.', {
      task: 'string',
    }),
  ])
  agent.play(...SURVEY, ...TRACE)
  agent.manageContext(
    'The cause is clear, and the files that led to it can be archived.',
    `## Known
- \`_split_offset\` in src/chronolog/zones.py sets \`rest\` to \`text[1:]\`, which keeps the colon, and returns \`sign * hours * 60 + minutes\`. Only \`resolve_zone\` calls it.
- 112 of the 196 lines of tests/data/fleet.log are dropped. docs/formats.md lists the offsets.
- Cases are rows: the last are \`("-0800", -480)\` in tests/test_zones.py and \`("2016-12-31T23:59:60Z", "2016-12-31T23:59:59+00:00")\` in tests/test_parser.py.
- Ruled out: \`RFC3339_PATTERN\`, which allows a colon.

## Next
Write failing tests, fix the split, update CHANGELOG.md, then run \`pytest\`, \`ruff check\` and \`mypy src\`.`,
  )
  agent.play(...FIX_COLON)
  agent.say(
    'I found a **second bug**: `-0330` is read as `-0230`. Fixing it changes the order of merged logs. Should it be part of this change?',
  )
  agent.example.time += 12 * MINUTE
  agent.hear('Yes, fix that too, and mention it in the changelog.')
  agent.play(...FIX_SIGN)
  agent.manageContext(
    'Both fixes are tested. The test output has served its purpose.',
    `## Known
- \`_split_offset\` now drops the colon, and its sign covers the minutes (\`-0330\` was read as \`-0230\`). The user wants both fixes in the changelog.
- New cases in tests/test_zones.py and tests/test_parser.py pass, and all 196 lines of the sample are read.

## Next
Check the range limit, and any offset with a special meaning. Then update the docstring and run all checks.`,
  )
  agent.delegate(
    'The range limit is a separate question, so I will hand it off.',
    'Check that offsets with a colon are still refused when out of range. Change nothing.',
    CHECK_RANGE,
    '`MAX_OFFSET_MINUTES` is applied after the split: `+19:00` is refused and `+14:00` accepted. No change is needed.',
  )
  agent.queryMemory(
    'The docs had a table of offsets, which my summary does not repeat.',
    1,
    'Which offsets have a special meaning?',
    '- docs/formats.md: `-0000` must parse to `UNKNOWN_ZONE`, never to `timezone.utc`.\n- `resolve_zone` tests `text == "-0000"` before it splits.\n- tests/test_zones.py has the row `("-0000", UNKNOWN_ZONE)`.',
  )
  agent.play(...FIX_UNKNOWN, ...DOCUMENT, ...VERIFY)
  agent.say(answer(UNKNOWN_FIXED))
  return finish(agent, 'ACM recalls from its archive', { agent: 'acm', budget: 8192, outcome: 'success' })
}

const WHOLE_TASK = [
  ...SURVEY,
  ...TRACE,
  ...FIX_COLON,
  ...FIX_SIGN,
  ...CHECK_RANGE,
  ...FIX_UNKNOWN,
  ...DOCUMENT,
  ...VERIFY,
]

/** Frees the KV of all but the last 8 observations at each step, and masks the freed ones every 16 steps. */
function masking(): Log {
  const agent = new ExampleAgent(example(OPEN_MODEL, 11), TASK)
  agent.afterStep = () => {
    const { observations, lane } = agent
    for (const { item, released, stub } of observations.slice(0, -8)) {
      if (!released) lane.release({ item: item.id })
      if (stub !== undefined || observations.length % 16 !== 0) continue
      const lines = textOf(item.parts).split('\n').length
      lane.mask({ item: item.id, stub: `Old environment output: (${lines} lines omitted)` })
    }
  }
  agent.play(...WHOLE_TASK)
  agent.say(answer(UNKNOWN_FIXED))
  return finish(agent, 'released and masked observations', {
    agent: 'obsdrop+mask',
    budget: 10_240,
    outcome: 'success',
  })
}

/** Fills its window and never compresses: the run on which to try an edit, a strategy or a replay. */
function appendOnly(): Log {
  const agent = new ExampleAgent(example(OPEN_MODEL, 12), TASK)
  agent.play(
    ...SURVEY,
    ...TRACE,
    ...FIX_COLON,
    ...FIX_SIGN,
    READ_SAMPLE,
    ...CHECK_RANGE,
    ...FIX_UNKNOWN,
    ...DOCUMENT,
    ...VERIFY,
  )
  agent.say(answer(UNKNOWN_FIXED))
  return finish(agent, 'append-only, over its budget', {
    agent: 'append-only',
    budget: 16_384,
    outcome: 'success',
  })
}

/** Four attempts at one task, each with its own way to manage the context. They are the same at every call. */
export const exampleRuns = (): Log[] => [sweMem(), acm(), masking(), appendOnly()]

const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday']

/** A week of a hosted agent that manages nothing, so that the overview has a bill. Its user pauses more each day. */
export const exampleSessions = (): Log[] =>
  WEEKDAYS.map((weekday, day) => {
    const agent = new ExampleAgent(example(HOSTED_MODEL, 24 * day + 14), TASK)
    const parts = [
      [...SURVEY, ...TRACE, READ_SAMPLE],
      FIX_COLON,
      FIX_SIGN,
      [...CHECK_RANGE, ...FIX_UNKNOWN],
      [...DOCUMENT, ...VERIFY],
    ]
    for (const [index, steps] of parts.entries()) {
      if (index > 0 && index <= day) {
        agent.say('That part is done. Shall I go on?')
        agent.example.time += 12 * MINUTE
        agent.hear('Yes, go on.')
      }
      agent.play(...steps)
    }
    agent.say(answer(UNKNOWN_FIXED))
    const sourceId = `example-${weekday}`
    return finish(agent, `${weekday}’s session`, { agent: 'append-only', outcome: 'success', sourceId })
  })
