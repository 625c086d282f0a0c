import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { openPaths } from '@/server/formats/read'
import { fixturePath } from '@/server/formats/requests/testing/samples'
import { readRuns } from '@/server/formats/testing'
import { loadLog } from '@/server/store/log-contents'
import { listRuns } from '@/server/store/logs'
import { FollowedFolder } from '../testing/followed-folder'

it.each(['droid/family', 'pi/openclaw'])(
  'keeps one run as the sessions of %s grow side by side',
  async (fixture) => {
    const folder = await FollowedFolder.open()
    const files = ['parent', 'child', 'grandchild'].map((name) => {
      const lines = readFileSync(fixturePath(`${fixture}/${name}.jsonl`), 'utf8').split(/(?<=\n)/)
      return { name: `${name}.jsonl`, pieces: [lines.slice(0, -1).join(''), lines.at(-1)!] }
    })
    for (const piece of [0, 1])
      for (const { name, pieces } of files) await folder.append(name, pieces[piece]!)
    const runs = await listRuns(folder.store)
    expect(runs).toHaveLength(1)
    const [imported] = (await readRuns(openPaths([folder.path]))).runs
    expect((await loadLog(folder.store, runs[0]!.id)).events).toEqual(imported!.trajectory.events)
  },
)
