import path from 'node:path'
import type { RunRow } from '@/server/runs/read'
import type { Tool } from './tool'

const CLI = path.join(import.meta.dirname, '../../dist/cli.js')

const POLL_MS = 150

/** One command, as for the others. A run opens as soon as it is stored, while the rest of its file is being imported. */
export const pleat: Tool = {
  reading: '[aria-label=Transcript] [data-log-text]',

  async serve({ file, name, needle }, _, server) {
    const data = path.join(server.folder, 'data')
    server.start(process.execPath, [CLI, 'serve', file, '--port', `${server.port}`], { PLEAT_DATA_DIR: data })
    const query = `${server.url}/api/trpc/table.page?input=${JSON.stringify({ filter: { q: name } })}`
    let id: string | undefined
    await server.until(async () => {
      const response = await fetch(query, { signal: server.signal }).catch(() => undefined)
      const page = response?.ok
        ? ((await response.json()) as { result: { data: { rows: RunRow[] } } })
        : undefined
      id = page?.result.data.rows.find((run) => run.name === name)?.id
      return id !== undefined
    }, POLL_MS)
    return {
      imported: server.answers('/api/health'),
      runUrl: `${server.url}/runs/${id}`,
      listUrl: `${server.url}/runs`,
      data,
      jump: { act: (page) => page.keyboard.press('Shift+G') },
      find: { prepare: (page) => page.keyboard.press('/'), act: (page) => page.keyboard.insertText(needle) },
    }
  },
}
