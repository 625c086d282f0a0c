import { expect, it } from 'vitest'
import { storeRun } from '@/server/runs/store-run'
import { emptyProject } from '@/server/runs/testing/projects'
import { loadLog } from '@/server/store/log-contents'
import { listRuns } from '@/server/store/logs'
import { storedRun } from '@/server/store/testing/stored-run'
import { testStore } from '@/server/store/testing/test-store'
import type { Capture } from './record/proxy'
import { Recorder } from './record/recorder'

it('stores a run that is recorded call by call as it would store the whole', async () => {
  const store = await testStore()
  const recorder = new Recorder(store, () => {})
  const body = (value: object) => ({ bytes: Buffer.from(JSON.stringify(value)), encoding: undefined })
  const messages = [{ role: 'user', content: 'Count.' }]
  for (let call = 1; call <= 16; call++) {
    if (call === 8) messages.splice(1, 8, { role: 'user', content: 'Summary: we are at 4.' })
    const message = { role: 'assistant', content: `Number ${call}.` }
    const request = body({ model: 'm', messages })
    const response = body({
      choices: [{ message }],
      usage: { prompt_tokens: 20 * call, completion_tokens: 3 },
    })
    const times = { startTime: 1000 * call, endTime: 1000 * call + 1 }
    recorder.add({
      path: '/v1/chat/completions',
      session: 's',
      secrets: [],
      status: 200,
      request,
      response,
      ...times,
      error: undefined,
    } satisfies Capture)
    await recorder.flush()
    messages.push(message, { role: 'user', content: `And after ${call}?` })
  }

  const [run] = await listRuns(store)
  expect(run).toMatchObject({ modelCalls: 16, compactions: 1 })
  const other = emptyProject(store)
  const { runId } = await storeRun(other, { trajectory: await loadLog(store, run!.id) })
  expect({ ...(await storedRun(store, run!.id)), LiveStream: [] }).toEqual(await storedRun(other, runId))
})
