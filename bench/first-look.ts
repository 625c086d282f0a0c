// Times `pleat serve --found` from a cold start, with a browser that opens the overview as soon as the server answers.
// npm run -s bench -- first-look FOLDER [--tries 3] [--watch] [--whole]
// FOLDER holds Claude Code sessions, and is a throw-away home's ~/.claude/projects. Build the web app first.
// --watch times `pleat serve FOLDER --watch` instead. --whole waits for the end of the import too.
import { mkdirSync, symlinkSync } from 'node:fs'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { chromium, type Page } from '@playwright/test'
import { freePort, headlessChromium } from '@/scripts/testing/tools'
import { Server } from './peers/server'

const LIMIT_MS = 10 * 60_000

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tries: { type: 'string', default: '3' },
    watch: { type: 'boolean' },
    whole: { type: 'boolean' },
  },
})
const [source] = positionals
if (!source) {
  console.error('Name a folder of Claude Code sessions.')
  process.exit(2)
}

async function timeStart(page: Page, sessions: string): Promise<Record<string, number>> {
  const server = new Server(await freePort(), LIMIT_MS)
  const ask = async <Answer>(procedure: string): Promise<Answer> => {
    const response = await fetch(`${server.url}/api/trpc/${procedure}?input={}`)
    return ((await response.json()) as { result: { data: Answer } }).result.data
  }
  const runCount = async (): Promise<number> => (await ask<{ runs: number }>('usage.overview')).runs
  try {
    mkdirSync(path.join(server.folder, '.claude'))
    symlinkSync(sessions, path.join(server.folder, '.claude', 'projects'))
    const args = [
      'serve',
      ...(values.watch ? [sessions, '--watch'] : ['--found']),
      '--port',
      `${server.port}`,
    ]
    const started = performance.now()
    const elapsed = (): number => Math.round(performance.now() - started)
    server.start(process.execPath, [path.resolve('dist/cli.js'), ...args])
    await server.answers('/api/trpc/folders.importing?input={}')
    const answers = elapsed()
    const [served, shown] = await Promise.all([
      server.until(async () => (await runCount()) > 0, 100).then(elapsed),
      page
        .goto(server.url, { waitUntil: 'commit' })
        .then(() =>
          page.waitForFunction(() => document.body?.textContent.includes('Where the money went'), null, {
            polling: 25,
            timeout: LIMIT_MS,
          }),
        )
        .then(elapsed),
    ])
    const first = {
      'answers, ms': answers,
      'a bill from the server, ms': served,
      'a bill on the page, ms': shown,
      'sessions by then': await runCount(),
    }
    if (!values.whole) return first
    await server.until(async () => (await ask('folders.importing')) === null, 250)
    return { ...first, 'all imported, ms': elapsed(), sessions: await runCount() }
  } finally {
    await server.remove()
    await page.close()
  }
}

const browser = await chromium.launch({ executablePath: await headlessChromium(), args: ['--disable-gpu'] })
try {
  const rows = []
  for (let left = Number(values.tries); left > 0; left--)
    rows.push(await timeStart(await browser.newPage(), path.resolve(source)))
  console.table(rows)
  console.log('Target: a useful overview within 3,000 ms.')
} finally {
  await browser.close()
}
