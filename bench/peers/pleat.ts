import path from 'node:path'
import { connect, valuesOf } from '@/server/store/sqlite'
import type { Tool } from './tool'

const CLI = path.join(import.meta.dirname, '../../dist/cli.js')

/** One command, as for the others. A run opens as soon as it is stored, while the rest of its file is being imported. */
export const pleat: Tool = {
  reading: '[aria-label=Transcript] [data-log-text]',

  async serve({ file, name, needle }, _, server) {
    const data = path.join(server.folder, 'data')
    server.start(process.execPath, [CLI, 'serve', file, '--port', `${server.port}`], { PLEAT_DATA_DIR: data })
    await server.answers('/api/trpc/folders.importing?input={}')
    // A search of the table, asked again and again, would slow the import down.
    const db = connect(path.join(data, 'pleat.db'))
    const idOf = (): unknown => valuesOf(db, 'SELECT id FROM Log WHERE name = ?', name)[0]
    await server.until(async () => idOf() !== undefined)
    const id = String(idOf())
    db.close()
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
