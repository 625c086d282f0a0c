import { run } from '@/scripts/testing/cache'
import { pythonFor, scriptOf } from './python'
import type { Tool } from './tool'

const python = pythonFor(['inspect-ai==0.3.298'], 'inspect_ai._cli.main, inspect_ai._view.fastapi_server')

/** Inspect View reads a folder of logs in place, and has no import. */
export const inspect: Tool = {
  reading: 'body',
  install: python,
  convert: async ({ plainFile }, input) => run(await python(), [scriptOf('to_inspect.py'), plainFile, input]),

  async serve({ name, needle }, input, server) {
    const options = ['--log-dir', input, '--host', '127.0.0.1', '--port', `${server.port}`]
    server.start(await python(), ['-m', 'inspect_ai._cli.main', 'view', 'start', ...options])
    await server.answers('/')
    const log = `${server.url}/#/logs/runs.eval/samples`
    return {
      runUrl: `${log}/sample/${encodeURIComponent(name)}/1/transcript`,
      listUrl: log,
      data: input,
      jump: { act: (page) => page.keyboard.press('Control+ArrowDown') },
      find: {
        async prepare(page) {
          await page.keyboard.press('Control+f')
          await page.getByPlaceholder('Find').focus()
        },
        // Enter spares it the pause that it makes for more typing.
        async act(page) {
          await page.keyboard.insertText(needle)
          await page.keyboard.press('Enter')
        },
      },
    }
  },
}
