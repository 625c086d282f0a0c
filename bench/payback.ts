// What `payback` and each of its levers save, on top of the runs' own compactions.
// npm run -s bench -- payback PATH…
import { max, median, sum } from 'd3-array'
import { z } from 'zod'
import { must } from '@/server/common/control'
import { dollars, percent, whole } from '@/server/common/figures'
import { measuredRun } from '@/server/compare/run'
import { bestArm, configuredArm, ownOpsArm, type Arm } from '@/server/compare/shared/arm'
import type { FactUses } from '@/server/engine/analysis'
import type { SizedItem } from '@/server/engine/log'
import { factsAtRisk, simulatedFigures } from '@/server/engine/simulation'
import { configure, parseSetting, withRecall, type Configured, type Policy } from '@/server/engine/strategies'
import { openPaths, readSources } from '@/server/formats/read'
import { quotedLines } from './payback/quoted-lines'

const DEARER = 0.02
const CHANGES_FILE = /^(write|write_file|create_file|edit|multiedit|apply_patch)$/i

const probe = (name: string, start: () => Policy): Configured => ({
  strategy: { name, description: '', params: z.object({}), start },
  params: {},
})

const fetching = ({ strategy, params }: Configured): Configured => ({
  strategy: withRecall(strategy),
  params,
})

const named = (setting: string): Configured => fetching(configure(parseSetting(setting)))

const longLived = probe('long-lived', () => ({
  step: () => [
    { kind: 'cache', breakpoints: (['system', 'end'] as const).map((after) => ({ after, longLived: true })) },
  ],
}))

const outdatedAtOnce = probe('outdated', () => ({
  step(appended, { slots }) {
    const files = new Set(
      appended.flatMap(({ outdates = 0, failed }) => (outdates > 0 && !failed ? outdates : [])),
    )
    return slots
      .filter(
        ({ item, stub }) =>
          !stub && item.tokens > 100 && files.has(item.shows ?? 0) && !appended.includes(item),
      )
      .map(({ item }) => ({ kind: 'mask', item: item.id, stub: '(out of date)' }))
  },
}))

/** Each row that starts with a plus adds one lever to the row above it. */
const ROWS: Readonly<Record<string, Configured>> = {
  mask: named('mask'),
  'mask:every=32': named('mask:every=32'),
  'outdated reads, at once': fetching(outdatedAtOnce),
  'the long lifetime for all': longLived,
  'mask on a cold cache': named(
    'payback:names=false,buy=false,outdatedShare=1,breakpoints=false,lifetime=false',
  ),
  '+ names in stubs': named('payback:buy=false,outdatedShare=1,breakpoints=false,lifetime=false'),
  '+ or when paid for': named('payback:outdatedShare=1,breakpoints=false,lifetime=false'),
  '+ outdated results first': named('payback:breakpoints=false,lifetime=false'),
  '+ breakpoints': named('payback:lifetime=false'),
  '+ lifetimes: payback': named('payback'),
}

interface Outcome {
  /** With fetches, and without. */
  readonly cost: number
  readonly callsCost: number
  readonly risks: number
  /** With a fetch for each edit whose old text is out of view, too. */
  readonly strictCost: number
  readonly strictRisks: number
}

function outcomeOf({ figures, analysis, risks, simulation }: Arm, strictFacts: FactUses): Outcome {
  const strict = factsAtRisk(must(simulation), strictFacts)
  return {
    cost: figures.cost ?? 0,
    callsCost: analysis.totals.cost ?? 0,
    risks: risks.length,
    strictCost: simulatedFigures(must(simulation), strict).cost ?? 0,
    strictRisks: strict.length,
  }
}

/** What `payback` leaves alone, as the part of an item's tokens that a lever could take at most. */
const UNTOUCHED: Readonly<Record<string, (item: SizedItem) => number>> = {
  'replies that write or edit a file': ({ role, tool, tokens }) =>
    role === 'assistant' && CHANGES_FILE.test(tool ?? '') ? tokens : 0,
  reasoning: ({ reasoningTokens }) => reasoningTokens,
  "the user's messages": ({ role, tag, tokens }) => (role === 'user' && tag === undefined ? tokens : 0),
  images: ({ imageTokens }) => imageTokens ?? 0,
}
const untouchedTokens = new Map<string, number>()

const countingUntouched = probe('count', () => ({
  step(_, { slots }) {
    for (const [label, tokensOf] of Object.entries(UNTOUCHED))
      untouchedTokens.set(label, (untouchedTokens.get(label) ?? 0) + sum(slots, ({ item }) => tokensOf(item)))
    return []
  },
}))

const paths = process.argv.slice(2)
if (paths.length === 0) {
  console.error('Name the files or folders that hold the runs.')
  process.exit(2)
}

const runs: { readonly base: Outcome; readonly rows: Readonly<Record<string, Outcome>> }[] = []
const totals = { calls: 0, promptTokens: 0, expiryCost: 0 }
/** The optimum is not defined on top of recorded ops, so these are sums over the runs that have none. */
const uncompacted = { runs: 0, base: 0, optimum: 0, payback: 0 }
for await (const outcome of readSources(openPaths(paths))) {
  if (outcome.kind === 'failed') console.error(`${outcome.path}: ${outcome.error}`)
  if (outcome.kind !== 'run') continue
  const run = measuredRun(outcome.run.trajectory)
  const base = ownOpsArm(run, {})
  if (!base.figures.cost) continue
  totals.calls += base.figures.calls
  totals.promptTokens += base.figures.promptTokens
  configuredArm(run, { keepOps: true }, countingUntouched)
  const strictFacts = [...run.facts, ...quotedLines(run.trajectory)]
  totals.expiryCost += sum(base.analysis.calls, ({ cacheBreak }) =>
    cacheBreak?.cause === 'expiry' ? cacheBreak.lostCost : 0,
  )
  const rows = Object.entries(ROWS).map(
    ([label, configured]) =>
      [label, outcomeOf(configuredArm(run, { keepOps: true }, configured), strictFacts)] as const,
  )
  runs.push({ base: outcomeOf(base, strictFacts), rows: Object.fromEntries(rows) })
  if (run.skeleton.events.some(({ kind }) => kind === 'replace' || kind === 'mask')) continue
  uncompacted.runs++
  uncompacted.base += base.figures.cost
  uncompacted.optimum += bestArm(run, {}, undefined).arm.figures.cost ?? NaN
  uncompacted.payback += rows.at(-1)?.[1].callsCost ?? NaN
}

const bill = sum(runs, ({ base }) => base.cost)
console.log(
  `${runs.length} runs, ${whole(totals.calls)} calls. append-only costs ${dollars(bill)}, with ${sum(runs, ({ base }) => base.risks)} facts at risk (${sum(runs, ({ base }) => base.strictRisks)} with edits).`,
)
console.log(`Expiry is ${percent(totals.expiryCost / bill)} of that bill.`)
for (const [label, tokens] of untouchedTokens)
  console.log(`Of the prompts' tokens, ${label}: ${percent(tokens / totals.promptTokens)}.`)
console.log(
  `In the ${uncompacted.runs} runs with no ops of their own, without fetches: the hindsight optimum of masking ` +
    `${percent(uncompacted.optimum / uncompacted.base - 1)}, payback ${percent(uncompacted.payback / uncompacted.base - 1)}.`,
)
const table = Object.keys(ROWS).map((label) => {
  const total = (field: keyof Outcome): number => sum(runs, ({ rows }) => rows[label]?.[field])
  const changes = runs.map(({ base, rows }) => (rows[label]?.cost ?? NaN) / base.cost - 1)
  return [
    label,
    {
      bill: percent(total('cost') / bill - 1),
      'without fetches': percent(total('callsCost') / bill - 1),
      'facts at risk': total('risks'),
      'bill with edits': percent(total('strictCost') / bill - 1),
      'risks with edits': total('strictRisks'),
      'median run': percent(median(changes)),
      'worst run': percent(max(changes)),
      'over 2% dearer': changes.filter((change) => change > DEARER).length,
    },
  ] as const
})
console.table(Object.fromEntries(table))
