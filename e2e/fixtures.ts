import { writeFileSync } from 'node:fs'
import path from 'node:path'
import AxeBuilder from '@axe-core/playwright'
import { expect, test as base, type Page } from '@playwright/test'
import type { Log } from '@/server/engine/log'
import { embeddingModel, headlessChromium } from '../scripts/testing/tools'
import { PleatServer } from './pleat-server'
import { emptied, importInServer } from './reuse'

const executablePath = await headlessChromium()
// For every server, since one that a test leaves may serve the next.
process.env.PLEAT_EMBEDDER_DIR ??= (await embeddingModel()) ?? ''

/**
 * Each test gets a server with an empty database, and fails if its page throws or asks any other host for
 * anything. While writing a test, PLEAT_E2E_DEV=1 uses a running `npm run dev`, by PORT and PLEAT_DATA_DIR.
 */
export const test = base.extend<{ pleat: PleatServer }, { spares: PleatServer[] }>({
  launchOptions: [
    ({ launchOptions }, use) => use({ ...launchOptions, executablePath, args: ['--disable-gpu'] }),
    { scope: 'worker' },
  ],
  spares: [
    async ({ browserName: _ }, use) => {
      const spares: PleatServer[] = []
      await use(spares)
      for (const spare of spares) await spare.remove()
    },
    { scope: 'worker' },
  ],
  pleat: async ({ browser, spares }, use) => {
    const { PLEAT_E2E_DEV, PORT = 4300, PLEAT_DATA_DIR } = process.env
    const pleat = spares.pop() ?? new PleatServer()
    if (PLEAT_E2E_DEV) Object.assign(pleat, { url: `http://127.0.0.1:${PORT}`, dataDir: PLEAT_DATA_DIR })
    else if (!pleat.isInFirstRun) await pleat.start()
    await use(pleat)
    // A page that a test left open would go on writing.
    for (const context of browser.contexts()) await context.close()
    if (emptied(pleat)) spares.push(pleat)
    else await pleat.remove()
  },
  baseURL: ({ pleat }, use) => use(pleat.url),
  page: async ({ page, pleat }, use) => {
    const faults: string[] = []
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('request', (request) => {
      const url = new URL(request.url())
      if (url.protocol.startsWith('http') && url.origin !== pleat.url) faults.push(`asked for ${url}`)
    })
    await use(page)
    expect(faults).toEqual([])
  },
  ...(executablePath
    ? {}
    : {
        browser: [({ browserName: _ }) => base.skip(true, 'chromium is not installed'), { scope: 'worker' }],
      }),
})

export { expect }

/** An item of the open menu. */
export const menuItem = (page: Page, name: string | RegExp) =>
  page.getByRole('menuitem', { name, exact: true }).or(page.getByRole('menuitemradio', { name, exact: true }))

/** The rules whose findings can depend on the colour scheme, and that axe runs by default. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block']

/** No serious or critical axe finding, in light or in dark. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme })
    // The legacy mode opens no second page. It skips the frames of other origins, and Pleat has none.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] })
    const { violations } = await (colorScheme === 'dark' ? axe.withRules(COLOUR_RULES) : axe).analyze()
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
    expect(
      serious.map(
        ({ id, nodes }) => `${colorScheme} ${id}: ${nodes.map(({ html }) => html.slice(0, 160)).join(' | ')}`,
      ),
    ).toEqual([])
  }
}

/** Stores a log that a test made, and gives its id. */
export async function importLog(pleat: PleatServer, log: Log) {
  const file = path.join(pleat.folder, `${crypto.randomUUID()}.json`)
  writeFileSync(file, JSON.stringify({ format: 'pleat', version: 1, trajectory: log }))
  return (await importInServer(pleat, file))[0]!
}
