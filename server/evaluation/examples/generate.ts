import { pleat } from '@/server/formats/exporters/pleat'
import { writeNewFolder } from '@/server/system/new-folder'
import { REFERENCE_AGENTS, referenceRun } from './reference'
import { TERSE_TEMPLATE } from './template'
import { filesOfTrail, namePrefixOf, trailsOf, type TrailSplit } from './trail'

export interface ExampleTasksOrder extends Readonly<Record<TrailSplit, number>> {
  readonly pages: number
  readonly seed: number
}

const RECIPES = {
  'with-memory': {
    // Rollouts and their verified edits count too, but never those of a held-out task.
    selection: { filter: { q: namePrefixOf('train'), agent: [REFERENCE_AGENTS.managed, 'pleat eval'] } },
    // A page's summary is one word, and every page leaves little of the budget. These filters would mask both.
    filters: { pressure: false, ratio: false },
  },
  'without-memory': { selection: { filter: { agent: [REFERENCE_AGENTS.plain] } }, strategy: 'append-only' },
}

async function* filesOf({ pages, seed, ...counts }: ExampleTasksOrder): AsyncGenerator<[string, string]> {
  for (const split of ['train', 'test'] as const) {
    for (const trail of trailsOf(split, counts[split], pages, seed)) {
      for (const [file, content] of Object.entries(filesOfTrail(trail)))
        yield [`${split}/${trail.name}/${file}`, content]
      for (const kind of split === 'train' ? (['managed', 'plain'] as const) : []) {
        const log = await referenceRun(trail, kind)
        yield [`runs/${trail.name}-${kind}.pleat.json`, pleat.write({ trajectory: log }, log)]
      }
    }
  }
  for (const [name, recipe] of Object.entries(RECIPES))
    yield [`${name}.json`, `${JSON.stringify({ method: 'swe-mem-1', validation: 0, ...recipe }, null, 2)}\n`]
  yield ['chat_template.jinja', TERSE_TEMPLATE]
}

/** Writes tasks to train and to test on, reference runs of the first, a recipe for each kind of run, and a template. */
export const writeExampleTasks = (folder: string, order: ExampleTasksOrder): Promise<void> =>
  writeNewFolder(folder, filesOf(order))
