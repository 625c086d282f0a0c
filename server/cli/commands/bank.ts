import { Command, InvalidArgumentError, Option } from 'commander'
import { DEFAULT_BANK, NEAR_DUPLICATE, ON_THEME } from '@/server/bank/shared/lesson'
import { jsonOption, projectOption, tagOption } from '../options'
import { withRolloutSettings } from '../rollout-options'
import { parseAmount, parseCount, parseWhole, repeatable } from '../simulation-options'

const banks = (): Promise<typeof import('../bank/banks')> => import('../bank/banks')
const items = (): Promise<typeof import('../bank/items')> => import('../bank/items')
const loop = (): Promise<typeof import('../bank/loop')> => import('../bank/loop')

export const bankCommand = new Command('bank').description(
  'draw lessons from runs, curate them, and test them by replay',
)

const command = (name: string, description: string): Command =>
  bankCommand.command(name).description(description).addOption(jsonOption())

const inProject = (name: string, description: string): Command =>
  command(name, description).addOption(projectOption('the project, if it is not the default one'))

const inBank = (name: string, description: string): Command =>
  inProject(name, description).option(
    '--bank <name>',
    'the bank; writing to a new name makes one',
    DEFAULT_BANK,
  )

const ofItem = (name: string, description: string): Command =>
  command(name, description).argument('<item>', "an item's id")

const withLesson = (base: Command): Command =>
  base
    .option('--title <text>', "the item's title")
    .option('--description <text>', 'a sentence on when it applies')
    .option('--content <text>', 'the lesson itself')

const onRuns = (base: Command): Command =>
  base
    .argument('[id...]', 'runs or branches, in order')
    .addOption(tagOption('in place of ids: the runs with this tag, in order of name'))
    .option('--all', 'in place of ids: every run, in order of name')
    .option(
      '--endpoint <url>',
      "an OpenAI-style base URL, or a saved endpoint's name; the embedded model by default",
    )
    .option('--model <name>', "the endpoint's model, if it has several")
    .option(
      '--window <tokens>',
      'read a run in parts if its prompt is larger; by default, if the server refuses it',
      parseCount,
    )
    .option(
      '--max-cost <dollars>',
      'for every call: rollouts, judging, extraction and embedding',
      parseAmount,
    )
    .option('--seed <n>', 'for sampling', parseWhole)

const learning = (name: string, description: string): Command =>
  onRuns(inBank(name, description))
    .option('--judge <endpoint>', "the judge's endpoint; the same one by default")
    .option('--items <count>', 'the most in one extraction (3, or 5 in MaTTS)', parseCount)

const withRollouts = (base: Command): Command =>
  withRolloutSettings(base, 'of the rollouts (0.7 in parallel)')
    .option('-k <count>', 'parallel rollouts, or rounds with the first attempt (5)', parseCount)
    .option('--recall <k>', 'how many past tasks a rollout gets lessons from (1)', parseCount)
    .option('--judge-all', "learn by the judge's verdict even where a reference answer decides the outcome")
    .option('--strategy <name>', 'a context strategy from `pleat strategies`')
    .addOption(repeatable('--set <name=value>', 'a parameter of the strategy'))
    .option('--budget <tokens>', 'the context budget', parseCount)
    .option('--tasks <dir>', "the runs' Harbor tasks: commands run in a sandbox, and the tests judge")
    .option('--mcp <name>', 'a server in mcp.json, for calls that leave the recording')
    .option('--no-ask', 'end a rollout at a call that nothing answers')
    .option('--allow-unanswered', 'send a context in which a recorded tool call has no result')

const scalingOption = (flags: string, description: string): Option =>
  new Option(flags, description).choices(['parallel', 'sequential'])

function parseCosine(value: string): number {
  if (value.trim() !== '' && Number(value) >= 0 && Number(value) <= 1) return Number(value)
  throw new InvalidArgumentError('A cosine is from 0 to 1.')
}

bankCommand.commandsGroup('Learn:')

onRuns(inProject('judge', 'have a model label runs, and show its accuracy where outcomes are recorded'))
  .option('--again', 'also the runs that this model has judged')
  .action(async (ids, options) => (await loop()).judge(ids, options))

command('overrule', "give a run the verdict that extraction goes by, in place of the judge's")
  .argument('<id>', 'a run or a branch')
  .addArgument(
    bankCommand
      .createArgument('<verdict>', 'the verdict, or none to take yours back')
      .choices(['success', 'failure', 'none']),
  )
  .action(async (id, verdict, options) => (await loop()).overruleRun(id, verdict, options))

learning(
  'extract',
  'draw strategies from successes and pitfalls from failures, judging runs that have no outcome',
)
  .option('--again', 'also the runs that the bank was drawn from before')
  .action(async (ids, options) => (await loop()).extract(ids, options))

learning('contrast', 'draw lessons by contrasting the stored runs of each task')
  .option('-k <count>', 'the most runs of one task (5)', parseCount)
  .action(async (ids, options) => (await loop()).trial(ids, { ...options, method: 'contrast' }))

bankCommand.commandsGroup('Try:')

withRollouts(learning('matts', 'spend more rollouts on each task, and draw lessons from them all'))
  .addOption(
    scalingOption('--mode <mode>', 'several rollouts, or one that checks itself').default('parallel'),
  )
  .action(async (ids, options) => (await loop()).trial(ids, { ...options, method: options.mode }))

withRollouts(
  learning('stream', 'retrieve, act, judge, extract and append for each task, beside a run with no memory'),
)
  .addOption(scalingOption('--matts <mode>', 'use MaTTS on each task'))
  .option('--no-control', 'leave out the runs with no memory')
  .action(async (ids, options) => (await loop()).trial(ids, { ...options, method: options.matts }))

inBank('trials', "list a bank's streams and MaTTS jobs, or show one")
  .argument('[trial]', "a trial's id")
  .action(async (id, options) => (await loop()).trials(id, options))

inBank('query', 'the items of the past task that is most like this one')
  .argument('<text>', 'a task')
  .option('-k <count>', 'how many past tasks (1)', parseCount)
  .option('--task <id>', 'a task that is being evaluated: nothing drawn from it is given')
  .action(async (text, options) => (await items()).query(text, options))

bankCommand.commandsGroup('Curate:')

inBank('items', 'list items, newest first, with how the runs that got them ended')
  .argument('[words]', 'only those that hold these')
  .addOption(
    new Option('--state <state>', 'only those in this state').choices(['active', 'disabled', 'merged']),
  )
  .option('--limit <count>', 'the most to list', parseCount, 100)
  .action(async (words, options) => (await items()).list(words, options))

ofItem('show', 'an item, with its sources, uses and history').action(async (id, options) =>
  (await items()).show(id, options),
)

withLesson(ofItem('edit', 'change what an item says')).action(async (id, options) =>
  (await items()).edit(id, options),
)

withLesson(command('merge', 'make one item of several; what is not given is taken from them'))
  .argument('<item...>', "the items' ids")
  .action(async (ids, options) => (await items()).merge(ids, options))

ofItem('split', 'undo a merge').action(async (id, options) => (await items()).split(id, options))

ofItem('disable', 'keep an item from being retrieved').action(async (id, options) =>
  (await items()).enable(id, false, options),
)

ofItem('enable', 'let it be retrieved again').action(async (id, options) =>
  (await items()).enable(id, true, options),
)

ofItem('grade', 'grade an item')
  .argument('<score>', 'from 1, harmful, to 5, very useful', parseCount)
  .option('--note <text>', 'why')
  .action(async (id, score, options) => (await items()).grade(id, score, options))

inBank('duplicates', 'items that say nearly the same')
  .option('--least <cosine>', 'how alike', parseCosine, NEAR_DUPLICATE)
  .action(async (options) => (await items()).duplicates(options))

inBank('theme', 'how the items on one theme changed over time')
  .argument('<text>', 'the theme')
  .option('--least <cosine>', 'how near to the theme', parseCosine, ON_THEME)
  .action(async (text, options) => (await items()).theme(text, options))

bankCommand.commandsGroup('Files and banks:')

inBank('import', "read ReasoningBank's JSONL files")
  .argument('<file...>', 'bank files, and any embeddings files that go with them')
  .action(async (files, options) => (await banks()).importFiles(files, options))

inBank('export', "write ReasoningBank's JSONL files")
  .argument(
    '[file]',
    'NAME.jsonl, beside which NAME_embeddings.jsonl is written; by default, the records to standard output',
  )
  .action(async (file, options) => (await banks()).exportFiles(file, options))

inBank('embed', "change a bank's embedder and embed it anew; with no option, embed what has no vector")
  .option('--endpoint <url>', "an OpenAI-style base URL, or a saved endpoint's name")
  .option('--model <name>', "the endpoint's model; without --endpoint, a Hugging Face name or a folder")
  .addOption(new Option('--local', 'go back to the local model').conflicts('endpoint'))
  .option('--instruction <text>', 'for a model that is told what to look for')
  .action(async (options) => (await banks()).embed(options))

inProject('list', 'list the banks').action(async (options) => (await banks()).list(options))

inProject('delete', 'erase a bank with its items, history and trials')
  .argument('<name>', "the bank's name")
  .action(async (name, options) => (await banks()).remove(name, options))
