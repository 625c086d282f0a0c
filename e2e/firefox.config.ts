import { defineConfig } from '@playwright/test'
import usual from '../playwright.config'

/** The main browser tests, in an ordinary Firefox that Playwright drives through WebDriver BiDi. */
export default defineConfig(usual, {
  testDir: '.',
  reporter: [['list'], ['../scripts/testing/playwright-skips.ts']],
  grep: /@firefox/,
  use: { browserName: 'firefox', channel: 'moz-firefox' },
})
