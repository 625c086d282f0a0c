import path from 'node:path'
import { must } from '@/server/common/control'
import type { RunRow } from '@/server/runs/read'
import type { Tool } from './tool'

const CLI = path.join(import.meta.dirname, '../../dist/cli.js')

export const pleat: Tool = {
  reading: '[aria-label=Transcript] [data-log-text]',

  async serve({ file, name, needle }, _, server) {
    const data = path.join(server.folder, 'data')
    const pleat = (...args: string[]): void =>
      server.start(process.execPath, [CLI, ...args], { PLEAT_DATA_DIR: data })
    pleat('import', file, '--json')
    const { imported } = JSON.parse(await server.output()) as { imported: Pick<RunRow, 'id' | 'name'>[] }
    pleat('serve', '--port', `${server.port}`)
    await server.answers('/api/health')
    const { id } = must(
      imported.find((run) => run.name === name),
      `The run ${name}`,
    )
    return {
      runUrl: `${server.url}/runs/${id}`,
      listUrl: `${server.url}/runs`,
      data,
      jump: { act: (page) => page.keyboard.press('Shift+G') },
      find: { prepare: (page) => page.keyboard.press('/'), act: (page) => page.keyboard.insertText(needle) },
    }
  },
}
