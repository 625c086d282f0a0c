import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, it } from 'vitest'
import { chat } from '@/server/runs/testing/runs'
import { getJob } from '@/server/store/jobs'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { enqueue } from '../queue'
import { runOne } from '../runner'
import { importWatchedJob } from './watch'

it('a broken file in a watched folder is listed, and does not fail the job', async () => {
  const [store, folder] = [await testStore(), testFolder()]
  const log = JSON.stringify(chat(2), null, 1)
  writeFileSync(path.join(folder, 'whole.json'), log)
  writeFileSync(path.join(folder, 'cut.json'), log.slice(0, 200))
  const id = await enqueue(store, 'importWatched', { roots: [folder], folders: [], ignoredFile: '/none' })
  await runOne(store, { importWatched: importWatchedJob }, id)
  expect(await getJob(store, id)).toMatchObject({
    status: 'done',
    result: { imported: [{}], failed: [{ path: expect.stringMatching(/cut\.json$/) }] },
  })
})
