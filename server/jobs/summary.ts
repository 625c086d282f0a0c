import { z } from 'zod'
import { getBank } from '@/server/bank/store/banks'
import { counted, whole } from '@/server/common/figures'
import { armText } from '@/server/compare/shared/spec'
import { findDataset } from '@/server/datasets/store/datasets'
import { spentText, type Spent } from '@/server/replay/shared/figures'
import { listEndpoints } from '@/server/store/endpoints'
import { readJobRecord } from '@/server/store/jobs'
import { visibleProjects } from '@/server/store/projects'
import { uploadedFiles } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { readLogs } from '@/server/store/table/page'
import type { JobInput, JobResult } from './queue'
import { SUMMARY_FIELDS } from './summary-fields'

interface JobLink {
  readonly label: string
  readonly href: string
}

/** What a job is about, and where it leads. */
export interface JobSummary {
  readonly subject: string
  /** What came of it, in a line. */
  readonly said?: string | undefined
  /** Its further failures. The first is in the job's error. */
  readonly problems?: readonly string[] | undefined
  /** They lead to its result or, until it has one, to its subject. Unless there is exactly one, the list of jobs opens the job's own view. */
  readonly links: readonly JobLink[]
}

const MOST_LINKS = 50

type Query = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>

function link(label: string, path: string, query: Query = {}): JobLink {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, `${each}`]),
  )
  return { label, href: pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path }
}

/** “a”, or “a and 4 more runs”. */
function firstOf(names: readonly string[], total: number, noun: string): string {
  const [first] = names
  if (first === undefined) return counted(total, noun)
  return total > 1 ? `${first} and ${counted(total - 1, `more ${noun}`)}` : first
}

const costOf = (
  result: { spent?: Spent | undefined; costLimit?: number | undefined } | null,
): string | undefined => result?.spent && spentText(result.spent, result.costLimit)

/** Looks up names when the summary is read, so that what was deleted or purged since is not named. */
class Names {
  constructor(readonly store: Store) {}

  async runs(ids: readonly string[]): Promise<string> {
    const names = (await this.runLinks(ids.slice(0, 1))).map(({ label }) => label)
    return firstOf(names, new Set(ids).size, 'run')
  }

  async runLinks(ids: readonly string[], query?: Query): Promise<JobLink[]> {
    const logs = await readLogs(this.store, [...new Set(ids)].slice(0, MOST_LINKS))
    return logs.map(({ id, name }) => link(name, `/runs/${id}`, query))
  }

  async reasons(all: readonly { run: string; reason: string }[]): Promise<string[]> {
    const shown = all.slice(0, MOST_LINKS)
    const logs = await readLogs(this.store, [...new Set(shown.map(({ run }) => run))])
    const lines = logs.flatMap(({ id, name }) =>
      shown.filter(({ run }) => run === id).map(({ reason }) => `${name}: ${reason}`),
    )
    return [...new Set(lines)]
  }

  async endpoint(key: string | undefined): Promise<string> {
    if (key === undefined) return 'the embedded model'
    const saved = (await listEndpoints(this.store)).find(({ id, name }) => id === key || name === key)
    return saved?.name ?? (URL.canParse(key) ? new URL(key).host : 'a removed endpoint')
  }

  async runsOn(ids: readonly string[], endpoint: string | undefined): Promise<string> {
    return `${await this.runs(ids)}, on ${await this.endpoint(endpoint)}`
  }

  async bank(key: string): Promise<string> {
    const bank = await getBank(this.store, key).catch(() => undefined)
    return bank ? `the bank “${bank.name}”` : 'a deleted bank'
  }
}

type SummaryFields = typeof SUMMARY_FIELDS
type SummarisedKind = keyof SummaryFields

interface Job<Kind extends SummarisedKind> {
  readonly id: string
  readonly input: z.output<SummaryFields[Kind]['input']>
  readonly result: z.output<SummaryFields[Kind]['result']> | null
  readonly message: string | undefined
}

type Summariser<Kind extends SummarisedKind> = (job: Job<Kind>, names: Names) => Promise<JobSummary>

/** An entry's type is `never` if its `SUMMARY_FIELDS` do not fit the types of its kind of job. */
type Summaries = {
  readonly [Kind in SummarisedKind]: [JobInput<Kind>, JobResult<Kind>] extends [
    Job<Kind>['input'],
    Job<Kind>['result'],
  ]
    ? Summariser<Kind>
    : never
}

const SETTINGS = [link('Open the settings', '/settings')]

const SUMMARIES: Summaries = {
  async import({ input, result, message }, names) {
    const runs = result ? [...result.imported, ...result.extended, ...result.duplicates] : []
    const files = result
      ? [...runs, ...result.failed, ...result.skipped]
      : await uploadedFiles(names.store, input.uploadId)
    const paths = [...new Set(files.map(({ path }) => path))]
    const known = result ? result.extended.length + result.duplicates.length : 0
    return {
      subject: paths.length > 0 ? firstOf(paths, paths.length, 'file') : (message ?? 'Uploaded files'),
      said: result
        ? `${counted(result.imported.length, 'new run')}${known > 0 ? `, and ${whole(known)} stored before` : ''}.`
        : undefined,
      problems: result?.failed.slice(1, MOST_LINKS).map(({ path, error }) => `${path}: ${error}`),
      links: [
        ...(await names.runLinks(runs.map(({ id }) => id))),
        ...(runs.length > MOST_LINKS ? [link(`and ${whole(runs.length - MOST_LINKS)} more`, '/runs')] : []),
      ],
    }
  },
  examples: async ({ result }, names) => ({
    subject: 'The example runs',
    links: await names.runLinks(result?.map(({ id }) => id) ?? []),
  }),
  importWatched: async ({ input: { roots, folders }, result }) => ({
    subject: firstOf([...roots, ...folders.map(({ path }) => path)], roots.length + folders.length, 'folder'),
    said: result
      ? `${counted(result.imported.length, 'new run')}${result.failed.length > 0 ? `, and ${counted(result.failed.length, 'file')} that cannot be read` : ''}.`
      : undefined,
    problems: result?.failed.slice(0, MOST_LINKS).map(({ path, error }) => `${path}: ${error}`),
    links: [link('Open the runs', '/runs')],
  }),
  importChanges: async ({ input }) => ({
    subject: counted(input.paths.length, 'changed file'),
    links: [link('Open the runs', '/runs')],
  }),
  catchUp: async ({ input }) => ({ subject: '1 run', links: [link('Open the run', `/runs/${input.id}`)] }),
  async move({ input, result }, { store }) {
    const to = (await visibleProjects(store)).find(({ id, name }) => id === input.to || name === input.to)
    return {
      subject: `${counted(input.ids.length, 'run')}, to ${to?.name ?? 'another project'}`,
      said: result ? `Moved ${counted(result.moved, 'run')}.` : undefined,
      links: to ? [link('Open the project', '/runs', { project: to.id })] : [],
    }
  },
  findSecret: async () => ({ subject: 'A secret, in every run', links: SETTINGS }),
  purge: async ({ input }) => ({
    subject: input.ids ? counted(input.ids.length, 'run') : 'A secret',
    links: SETTINGS,
  }),
  teach: async ({ input, result }, names) => ({
    subject: await names.runsOn(input.ids, input.endpoint),
    said: result ? `${counted(result.proposals.length, 'proposal')}.` : undefined,
    problems: result?.failed ? await names.reasons(result.rejected) : undefined,
    links: result?.proposals[0]
      ? [link('Open the proposals', '/proposals', { proposal: result.proposals[0].id })]
      : await names.runLinks(input.ids),
  }),
  question: async ({ input, result }, names) => ({
    subject: await names.runsOn(input.ids, input.endpoint),
    said: result
      ? `${counted(result.answered, 'run')} answered${result.left > 0 ? `, and ${whole(result.left)} left at the cost limit: ask again to go on` : ''}. ${costOf(result) ?? ''}`
      : undefined,
    links: [link('Open the answers', '/runs', { question: input.rubric })],
  }),
  judge: async ({ input, result }, names) => ({
    subject: await names.runsOn(input.ids, input.endpoint),
    said: costOf(result),
    links: [link('Open the verdicts', '/bank', { tab: 'judge' })],
  }),
  extract: async ({ input, result }, names) => ({
    subject: `${await names.runs(input.ids)}, into ${await names.bank(input.bank)}`,
    said: costOf(result),
    links: [link('Open the bank', '/bank', { bank: input.bank })],
  }),
  trial: async ({ id, input, result }, names) => ({
    subject: `${await names.runs(input.ids)}, with ${await names.bank(input.bank)}`,
    said: costOf(result),
    links: [
      link('Open the trial', '/bank', {
        bank: input.bank,
        tab: 'trials',
        trial: result?.trial,
        job: result ? undefined : id,
      }),
    ],
  }),
  embedBank: async ({ input: { bank }, result }, names) => ({
    subject: await names.bank(bank),
    said: result ? `${counted(result.texts, 'text')} embedded.` : undefined,
    links: [link('Open the bank', '/bank', { bank })],
  }),
  importBank: async ({ input: { bank }, result }, names) => ({
    subject: await names.bank(bank),
    said: result ? `${counted(result.items, 'item')} imported.` : undefined,
    links: [link('Open the bank', '/bank', { bank })],
  }),
  async replay({ input, result }, names) {
    const [shown] = await names.runLinks([result?.branchId ?? input.id], { side: 'replay' })
    return {
      subject: await names.runsOn([input.id], input.endpointId),
      said: result ? 'The step is in a branch.' : undefined,
      links: shown ? [{ ...shown, label: result ? 'Open the step' : 'Open the run' }] : [],
    }
  },
  replaySet: async ({ input, result }, names) => ({
    subject: `${await names.runsOn(input.ids, input.endpoint)}, in ${input.mode} mode`,
    said: costOf(result),
    links:
      input.ids.length > 1 ? [] : await names.runLinks(input.ids, { side: 'replay', replay: input.mode }),
  }),
  evaluate: async ({ id, input: { models }, result }, names) => ({
    subject: `${result ? counted(result.tasks, 'task') : 'Tasks'}, on ${firstOf([await names.endpoint(models[0]?.endpoint)], models.length, 'model')}`,
    said: costOf(result),
    links: [link('Open the evaluation', '/compare', { view: 'tasks', evaluation: id })],
  }),
  verify: async ({ input: { ids, proposals, teaching, endpoint }, result }, names) => ({
    subject: `${teaching ? `A teacher's edits of ${counted(teaching.ids.length, 'run')}` : counted(ids.length + proposals.length, 'edit')}, on ${await names.endpoint(endpoint)}`,
    said: costOf(result),
    links:
      teaching || proposals[0]
        ? [link('Open the proposals', '/proposals', { proposal: proposals[0] })]
        : await names.runLinks(ids),
  }),
  checkEndpoint: async ({ input, result }, names) => ({
    subject: await names.endpoint(input.id),
    said: result?.passed ? 'The endpoint passed.' : undefined,
    links: [link('Open the report', '/settings')],
  }),
  downloadModel: async ({ input }) => ({
    subject: input.source?.split(/[\\/]/).at(-1) ?? 'The default model',
    links: SETTINGS,
  }),
  exact: async ({ input, result }, names) => ({
    subject: await names.runs([input.id]),
    said: result ? `${counted(result.calls, 'call')} counted.` : undefined,
    links: await names.runLinks([input.id]),
  }),
  refresh: async ({ result }) => ({
    subject: 'The runs that an earlier version stored',
    said: result
      ? `${counted(result.read, 'run')} read again, ${whole(result.analysed)} analysed again, and ${whole(result.kept)} kept as read before.`
      : undefined,
    problems: result?.failed.slice(1, MOST_LINKS).map(({ id, error }) => `${id}: ${error}`),
    links: [link('Open the runs', '/runs')],
  }),
  remedies: async () => ({ subject: 'The overview’s runs', links: [link('Open the overview', '/')] }),
  reprice: async () => ({ subject: 'Every run', links: [link('Open the runs', '/runs')] }),
  async summaries({ id, input: { setting, endpoint, id: run, ...terms }, result }, names) {
    const arm = ['recorded', armText({ kind: 'simulated', setting, job: id })]
    const { budget, profile, keepOps } = terms
    return {
      subject: await names.runsOn([run], endpoint),
      said: result ? `${counted(Object.keys(result).length, 'summary', 'summaries')} written.` : undefined,
      links: [link('Open the comparison', '/compare', { view: 'run', run, arm, budget, profile, keepOps })],
    }
  },
  async sweep({ id, input: { grid, ids, filter = {} }, result }, names) {
    const runs = ids
      ? await names.runs(ids)
      : Object.keys(filter).length > 0
        ? 'the filtered runs'
        : 'every run'
    return {
      subject: `${[...new Set(grid.map(({ strategy }) => strategy))].join(', ')}, on ${runs}`,
      said: result
        ? `${counted(result.points.length, 'setting')} on ${counted(result.runs, 'run')}.`
        : undefined,
      links: [link('Open the sweep', '/compare', { view: 'sweep', job: id })],
    }
  },
  async dataset({ input: { id }, result }, { store }) {
    const dataset = await findDataset(store, id)
    const label = result ? `Open build ${result.number}` : 'Open the data set'
    return {
      subject: dataset?.name ?? 'A deleted data set',
      said: result ? `${counted(result.examples, 'example')}.` : undefined,
      links: dataset ? [link(label, `/datasets/${id}`, { build: result?.number })] : [],
    }
  },
  receiveTraces: async () => ({ subject: 'Spans from an exporter', links: [link('Open the runs', '/runs')] }),
  buildTraces: async () => ({ subject: 'Traces with new spans', links: [link('Open the runs', '/runs')] }),
}

const isSummarised = (kind: string): kind is SummarisedKind => Object.hasOwn(SUMMARY_FIELDS, kind)

const namedLogSchema = z.object({ id: z.string(), parent: z.string().optional() })

/** Any other kind is about the one log that its input names. */
async function aboutOneLog(input: unknown, names: Names): Promise<JobSummary> {
  const named = namedLogSchema.safeParse(input).data
  const links = await names.runLinks(named ? [named.parent ?? named.id] : [])
  return { subject: links[0]?.label ?? 'A run that is no longer stored', links }
}

/** Jobs outlive upgrades. An input or a result in a shape that this version does not know is left out of the summary. */
async function summaryOf(store: Store, id: string): Promise<JobSummary> {
  const { kind, message, ...stored } = await readJobRecord(store, id)
  const names = new Names(store)
  if (!isSummarised(kind)) return aboutOneLog(stored.input, names)
  const input = SUMMARY_FIELDS[kind].input.safeParse(stored.input)
  if (!input.success) return { subject: 'A job of another version of Pleat', links: [] }
  const result = SUMMARY_FIELDS[kind].result.safeParse(stored.result).data ?? null
  // The compiler cannot see that the schemas and the function belong to one kind.
  const summarise = SUMMARIES[kind] as Summariser<SummarisedKind>
  return summarise({ id, input: input.data, result, message }, names)
}

export async function summariseJob(store: Store, id: string): Promise<JobSummary> {
  const summary = await summaryOf(store, id)
  return {
    ...summary,
    subject: summary.subject.replace(/^(the|a) /, (word) => word.charAt(0).toUpperCase() + word.slice(1)),
  }
}
