// What the cases need beside the runs.
import { mkdirSync, writeFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { range } from 'd3-array'
import { bankFile } from '@/server/bank/testing/tasks'
import { must } from '@/server/common/control'
import { textOf, type Log } from '@/server/engine/log'
import { saveEndpoint } from '@/server/inference/endpoints'
import { listRuns } from '@/server/store/logs'
import { saveProject } from '@/server/store/projects'
import { receiveUpload } from '@/server/store/sources'
import { newId } from '@/server/store/store'
import { Chats } from '../support/chats'
import type { Bed } from './bed'
import { MODEL, scaledRun } from './corpus'
import { measuredCommand } from './measure'

const RECORDS_PER_RUN = 20
const RUNS_PER_SANDBOX = 10
const START = Date.UTC(2026, 0, 1)
const HOUR_MS = 3_600_000

export const servedBy = ({ endpoint }: Bed, model = 'm'): string[] => [
  '--endpoint',
  endpoint,
  '--model',
  model,
]

export const savedEndpoint = (bed: Bed): Promise<string> =>
  bed.once(
    'endpoint',
    async () => (await saveEndpoint(bed.store, { baseUrl: bed.endpoint, kind: 'openai', model: 'm' })).id,
  )

export async function uploaded({ store }: Bed, name: string, content: string): Promise<string> {
  const uploadId = newId()
  await receiveUpload(store, uploadId, name, Readable.from([Buffer.from(content)]))
  return uploadId
}

/** A run from a file of its own. Purging it reads the others' file again, in search of a copy. */
export async function runBeside(bed: Bed): Promise<string> {
  const others = new Set(await bed.ids())
  const trajectory = scaledRun(new Chats(), bed.size.runs, 1)
  writeFileSync(bed.at('beside.json'), JSON.stringify({ format: 'pleat', version: 1, trajectory }))
  await bed.pleat('import', bed.at('beside.json'))
  return must((await listRuns(bed.store)).find(({ id }) => !others.has(id))).id
}

/** A project from which a secret was purged, so that whatever moves there is searched for it. */
export async function projectWithPurge(bed: Bed): Promise<string> {
  const { id } = await saveProject(bed.store, 'Purged')
  await measuredCommand(bed.folder, ['purge', 'secret', '--yes', '--project', id], {
    input: 'in-none-of-the-runs-0815',
  })
  return id
}

/** A file in ReasoningBank's form. */
export function bankRecords(bed: Bed): string {
  const chats = new Chats()
  const tasks = range(bed.size.runs * RECORDS_PER_RUN).map((number) => ({
    id: `past-${number}`,
    query: `${number}. ${chats.text(200)}`,
    paraphrase: '',
    title: `Lesson ${number}`,
  }))
  writeFileSync(bed.at('bank.jsonl'), bankFile(tasks))
  return bed.at('bank.jsonl')
}

/** The options that name a bank, which the scripted server embeds. */
export const emptyBank = (bed: Bed, name: string): Promise<string[]> =>
  bed.once(`bank ${name}`, async () => {
    await bed.pleat('bank', 'embed', '--bank', name, ...servedBy(bed))
    return ['--bank', name]
  })

export const fullBank = (bed: Bed): Promise<string[]> =>
  bed.once('full bank', async () => {
    const bank = await emptyBank(bed, 'full')
    await bed.pleat('bank', 'import', bankRecords(bed), ...bank)
    return bank
  })

/** A folder from `pleat example-tasks`. It has fewer tasks than there are runs, since each starts sandboxes. */
export const exampleTasks = (bed: Bed): Promise<string> =>
  bed.once('tasks', async () => {
    const count = `${Math.ceil(bed.size.runs / RUNS_PER_SANDBOX)}`
    await bed.pleat('example-tasks', bed.at('tasks'), '--train', count, '--test', count)
    return bed.at('tasks')
  })

/** An OTLP export with a trace for each run. A span holds its whole prompt, so its history is cut every ten calls. */
export function traceExport({ size }: Bed): string {
  const chats = new Chats()
  const message = (role: string): object => ({ role, parts: [{ type: 'text', content: chats.text(300) }] })
  const hex = (number: number, digits: number): string => (number + 1).toString(16).padStart(digits, '0')
  const spans = range(size.runs).flatMap((run) => {
    const messages = [message('user')]
    return range(size.calls).map((call) => {
      const reply = message('assistant')
      const attributes = Object.entries({
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': MODEL,
        'gen_ai.input.messages': JSON.stringify(messages),
        'gen_ai.output.messages': JSON.stringify([reply]),
      }).map(([key, stringValue]) => ({ key, value: { stringValue } }))
      messages.push(reply, message('user'))
      if (call % 10 === 9) messages.splice(1, messages.length - 3, message('user'))
      const time = `${START + call * 1000}000000`
      const times = { startTimeUnixNano: time, endTimeUnixNano: time }
      return { traceId: hex(run, 32), spanId: hex(call, 16), name: 'chat', ...times, attributes }
    })
  })
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] })
}

/** Makes the runs look recorded by the proxy, an hour apart, and gives a folder of Harbor's with a trial for each. */
export async function harborJob(bed: Bed): Promise<string> {
  await bed.file((log, number): Log => {
    const [folder, time] = [bed.at('job', `trial-${number}`), START + number * HOUR_MS]
    const [started_at, finished_at] = [time, time + 60_000].map((each) => new Date(each).toISOString())
    const task = log.events.find((event) => event.kind === 'message')
    const result = {
      ...{ task_name: `task-${number}`, trial_name: `trial-${number}`, started_at, finished_at },
      ...{ config: { task: { path: folder } }, verifier_result: { rewards: { reward: 1 } } },
    }
    mkdirSync(folder, { recursive: true })
    writeFileSync(`${folder}/result.json`, JSON.stringify(result))
    writeFileSync(`${folder}/instruction.md`, textOf(task?.parts ?? []))
    const events = log.events.map((event) => ({ ...event, time }))
    return { ...log, header: { ...log.header, format: 'requests' }, events }
  })
  await bed.ids()
  return bed.at('job')
}
