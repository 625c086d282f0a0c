import path from 'node:path'
import { numbering } from '@/server/engine/log'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { enqueue, type JobInput, type JobName } from '@/server/jobs/queue'
import { loadLog } from '@/server/store/log-contents'
import { writePrice } from '@/server/store/prices'
import { saveProject } from '@/server/store/projects'
import { newId, type Store } from '@/server/store/store'
import { MODEL, SECRET } from './corpus'

/** What the tasks of one size work on. */
export interface Bed {
  readonly folder: string
  readonly file: string
  readonly endpoint: string
  readonly store: Store
  /** Of all the runs, and of the first. Empty until they are imported. */
  readonly ids: readonly string[]
  readonly id: string
}

export interface ScaleTask {
  readonly name: string
  /** The command line's arguments. */
  readonly args: (bed: Bed) => string[] | Promise<string[]>
  /** It reads one run, so their number is nothing to it. */
  readonly isOnOneRun?: boolean
  readonly input?: string
  /** The kinds of job whose work it does. */
  readonly jobs?: readonly JobName[]
}

/** `pleat retry` runs a queued job in its own process. */
const job = <Name extends JobName>(kind: Name, input: (bed: Bed) => Promise<JobInput<Name>>): ScaleTask => ({
  name: `retry (${kind})`,
  jobs: [kind],
  args: async (bed) => ['retry', await enqueue(bed.store, kind, await input(bed)), '--json'],
})

const onOneRun = (task: ScaleTask): ScaleTask => ({ ...task, isOnOneRun: true })
const served = ({ endpoint }: Bed): string[] => ['--endpoint', endpoint, '--model', 'm']
const backupIn = ({ folder }: Bed): string => path.join(folder, 'backup.db')
const PRICE = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25, longCacheWrite: 2 }

export const IMPORT: ScaleTask = { name: 'import', args: ({ file }) => ['import', file], jobs: ['import'] }

/** In an order in which each finds what it needs. Those that change the store come last. */
export const TASKS: readonly ScaleTask[] = [
  { name: 'list', args: () => ['list'] },
  { name: 'usage', args: () => ['usage'], jobs: ['remedies'] },
  { name: 'inspect', args: ({ file }) => ['inspect', file] },
  { name: 'convert', args: ({ file }) => ['convert', file, '--to', 'atif'] },
  { name: 'simulate', args: ({ file }) => ['simulate', file, '--strategy', 'mask'] },
  onOneRun({ name: 'report', args: ({ id }) => ['report', id], jobs: ['download'] }),
  ...Object.keys(EXPORTERS).map((to) =>
    onOneRun({ name: `export (${to})`, args: ({ id }) => ['export', id, '--to', to] }),
  ),
  onOneRun({ name: 'compare (strategies)', args: ({ id }) => ['compare', id] }),
  { name: 'compare (groups)', args: () => ['compare', '--by', 'model'] },
  { name: 'sweep', args: () => ['sweep', '--strategy', 'mask', '--set', 'keep=4,8,16'], jobs: ['sweep'] },
  {
    name: 'dataset',
    args: ({ folder }) => [
      'dataset',
      'build',
      'swe-mem-1',
      '--set',
      'strategy=append-only',
      '--out',
      path.join(folder, 'set'),
    ],
    jobs: ['dataset'],
  },
  { name: 'doctor', args: () => ['doctor'] },
  { name: 'backup', args: (bed) => ['backup', backupIn(bed)] },
  { name: 'outcome', args: ({ ids }) => ['outcome', ...ids, 'failure'] },
  onOneRun(
    job('edit', async ({ store, id }) => {
      const replaces = numbering(await loadLog(store, id)).findIndex(({ kind }) => kind === 'replace')
      const draft = { kind: 'rewrite', lane: 'main', replaces, summary: 'Some files were read.' } as const
      return { action: 'create', parent: id, id: newId(), editId: newId(), draft }
    }),
  ),
  job('reprice', async ({ store }) => {
    await writePrice(store, { model: MODEL, since: '2020-01-01', ...PRICE })
    return null
  }),
  onOneRun({
    name: 'replay (shadow)',
    args: (bed) => ['replay', bed.id, '--mode', 'shadow', '--no-actions', ...served(bed)],
    jobs: ['replaySet'],
  }),
  {
    name: 'replay (continue)',
    args: (bed) => ['replay', ...bed.ids, '--mode', 'continue', '--after', '8', ...served(bed)],
  },
  { name: 'purge (search)', args: () => ['purge', 'secret'], input: SECRET, jobs: ['findSecret'] },
  { name: 'purge (secret)', args: () => ['purge', 'secret', '--yes'], input: SECRET, jobs: ['purge'] },
  job('move', async ({ store, ids }) => ({ ids: [...ids], to: (await saveProject(store, 'Other')).id })),
  { name: 'purge (runs)', args: ({ ids }) => ['purge', 'runs', ...ids, '--yes'] },
  { name: 'restore', args: (bed) => ['restore', backupIn(bed), '--replace'] },
]
