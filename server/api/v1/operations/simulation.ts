import { z } from 'zod'
import { UserError } from '@/server/common/control'
import { typedCount } from '@/server/common/typed-count'
import { sideBySide, type SideBySide } from '@/server/compare/side-by-side'
import { withoutText } from '@/server/compare/stored'
import { parseFlatPrice, PRICE_FORM } from '@/server/engine/analysis'
import { PROFILE_NAMES } from '@/server/engine/cache'
import { BUDGET_SOURCES, PRICE_SOURCES, PROFILE_SOURCES } from '@/server/engine/simulation'
import { configure, parseSetting, STRATEGIES } from '@/server/engine/strategies'
import { ALWAYS_SLOW } from '../../aside/slowness'
import { json, repeatable } from '../operation'

const MOST_STRATEGIES = 50

const change = z.object({ dollars: z.number(), share: z.number() }).nullable()

const arm = z.object({
  run: z.string(),
  strategy: z
    .string()
    .describe('A setting, `own ops`, `optimum`, or for the recorded run what its ops show.'),
  simulated: z.boolean(),
  figures: z.object({
    calls: z.int(),
    peakTokens: z.number(),
    promptTokens: z.number(),
    cachedTokens: z.number(),
    completionTokens: z.number(),
    hitRate: z.number().nullable(),
    cacheBreaks: z.int(),
    recomputedTokens: z.number(),
    prefillTokens: z.number(),
    peakKvTokens: z.number(),
    meanKvTokens: z.number(),
    auxiliaryCalls: z.int(),
    auxiliaryTokens: z.number(),
    overflows: z.int().describe('The calls whose prompt is over the budget.'),
    cost: z.number().nullable().describe('In US dollars.'),
  }),
  factsAtRisk: z.int(),
  saving: change.describe("Against the same simulation with the run's own ops. Negative if it costs more."),
  regret: change.describe('The cost beyond the hindsight optimum, where both fit the budget.'),
  capacity: z.null(),
})

const answer: z.ZodType<SideBySide> = z.object({
  verdicts: z.array(
    z.object({
      run: z.string(),
      best: z.string().nullable().describe('The cheapest arm that fits, which may be `own ops`.'),
      saving: change,
      sentence: z.string(),
      terms: z.object({
        budget: z.int(),
        budgetFrom: z.enum([...BUDGET_SOURCES, 'chosen']),
        profile: z.enum(PROFILE_NAMES),
        profileFrom: z.enum([...PROFILE_SOURCES, 'chosen']),
        pricesFrom: z.enum([...PRICE_SOURCES, 'chosen']),
      }),
      ownOps: arm,
    }),
  ),
  arms: z.array(arm),
  caveats: z.array(z.string()),
})

export const simulateRun = json(
  'simulateRun',
  {
    method: 'GET',
    path: '/runs/{id}/simulation',
    rule: 'viewer',
    slow: ALWAYS_SLOW,
    summary: 'Strategies simulated on a run, and the best of them, as `pleat compare --json` gives them',
    query: z.object({
      strategy: repeatable(z.string().max(1000)).describe('As in mask:keep=4,every=8. The default is all.'),
      budget: typedCount.optional().describe("The default is the run's window."),
      profile: z.enum(PROFILE_NAMES).optional().describe("The default is that of the run's model."),
      price: z.string().optional().describe(`US dollars for a million tokens. ${PRICE_FORM}`),
      keepOps: z.stringbool().optional().describe("Applies each strategy on top of the run's own ops."),
      optimumKeep: z.coerce.number().int().min(0).optional().describe('The newest results that it spares.'),
    }),
    answer,
  },
  async ({
    store,
    params,
    query: { strategy = STRATEGIES.map(({ name }) => name), price: rates, ...rest },
  }) => {
    if (strategy.length > MOST_STRATEGIES)
      throw new UserError(`That is ${strategy.length} strategies, and one request takes ${MOST_STRATEGIES}.`)
    const price = rates === undefined ? undefined : parseFlatPrice(rates)
    if (rates !== undefined && !price) throw new UserError(`price: ${PRICE_FORM}`)
    // A `+` that is typed into a URL arrives as a space.
    const settings = strategy.map((text) => parseSetting(text.replace(/^([\w-]+) /, '$1+')))
    for (const setting of settings) configure(setting)
    return sideBySide([await withoutText(store, params.id)], { settings, price, ...rest })
  },
)
