import type { Browser, Page } from '@playwright/test'
import { sum } from 'd3-array'
import { settle, tabMegabytes } from '../support/processes'
import type { Gesture } from './tool'

/**
 * Run in the page before its own scripts. `watchFor` resolves at the end of the first frame in which some words are
 * laid out, either in an element that is new or on screen, with the time since the reader's first input or else
 * since the navigation began. It reads only what changes, so it costs a page with a large DOM no more than others.
 */
const WATCHER = `
  let inputAt
  for (const type of ['keydown', 'pointerdown', 'beforeinput'])
    addEventListener(type, (event) => event.key === 'Shift' || event.key === 'Control' || (inputAt ??= event.timeStamp), true)

  window.watchFor = (words, within, needsInput) => new Promise((resolve) => {
    inputAt = needsInput ? undefined : 0
    const holders = new Map()
    const note = (element, isNew) => {
      if (!element?.textContent.includes(words) || element.matches('script, title')) return
      const inner = [...element.children].filter((child) => child.textContent.includes(words))
      if (inner.length === 0) holders.set(element, isNew)
      for (const child of inner) note(child, isNew)
    }
    const observer = new MutationObserver((changes) => {
      for (const { type, target, addedNodes } of changes)
        for (const node of type === 'characterData' ? [target] : addedNodes)
          note(node instanceof Element ? node : node.parentElement, true)
    })
    observer.observe(document, { childList: true, characterData: true, subtree: true })
    note(document.body, false)

    const shows = ([element, isNew]) => {
      if (!element.closest(within) || !element.checkVisibility({ visibilityProperty: true })) return false
      const { top, bottom, height } = element.getBoundingClientRect()
      return height > 0 && (isNew || (bottom > 0 && top < innerHeight))
    }
    const look = () => {
      if (inputAt === undefined || ![...holders].some(shows)) return requestAnimationFrame(look)
      observer.disconnect()
      const channel = new MessageChannel()
      channel.port1.onmessage = () => resolve(performance.now() - inputAt)
      channel.port2.postMessage(0)
    }
    requestAnimationFrame(look)
  })`

const watching = (words: string, within: string, needsInput: boolean): string =>
  `void (window.shown = watchFor(${JSON.stringify(words)}, ${JSON.stringify(within)}, ${needsInput}))`

/** A tab with an empty cache, in which each step has a time limit. */
export class Tab {
  readonly #sizes: Promise<number>[] = []
  #megabytes = 0

  private constructor(
    private readonly browser: Browser,
    private readonly page: Page,
    private readonly limitMs: number,
  ) {
    page.setDefaultTimeout(limitMs)
    page.context().on('requestfinished', (request) => {
      if (!request.url().startsWith('http')) return
      const size = request.sizes().then(
        (sizes) => sizes.responseHeadersSize + sizes.responseBodySize,
        () => 0,
      )
      this.#sizes.push(size)
    })
  }

  static async blank(browser: Browser, limitMs: number): Promise<Tab> {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } })
    await settle(browser)
    return new Tab(browser, page, limitMs)
  }

  /** The most that it has held at rest after a step. */
  get megabytes(): number {
    return this.#megabytes
  }

  async kilobytes(): Promise<number> {
    return sum(await Promise.all(this.#sizes)) / 1000
  }

  /** Milliseconds from the start of the navigation until the words show. */
  async open(url: string, words: string, within: string): Promise<number> {
    await this.page.addInitScript(`${WATCHER}; ${watching(words, within, false)}`)
    await this.page.goto(url, { waitUntil: 'commit' })
    return this.#shown(words)
  }

  async perform(gesture: Gesture, words: string, within: string): Promise<number> {
    if (gesture.prepare) {
      await gesture.prepare(this.page)
      await settle(this.browser)
    }
    await this.page.evaluate(watching(words, gesture.within ?? within, true))
    const [ms] = await Promise.all([this.#shown(words), gesture.act(this.page)])
    return ms
  }

  async rest(): Promise<void> {
    await settle(this.browser)
    this.#megabytes = Math.max(this.#megabytes, await tabMegabytes(this.browser))
  }

  close(): Promise<void> {
    return this.page.close()
  }

  /** The limit is kept outside the page, which may hang. */
  #shown(words: string): Promise<number> {
    return new Promise((resolve, reject) => {
      const late = setTimeout(() => reject(new Error(`"${words}" did not show in time.`)), this.limitMs)
      this.page
        .evaluate<number>('window.shown')
        .then(resolve, reject)
        .finally(() => clearTimeout(late))
    })
  }
}
