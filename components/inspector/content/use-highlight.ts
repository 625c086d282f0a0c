import { useEffect } from 'react'
import { matchesIn } from '@/server/common/literal'

const NAME = 'match'
const MOST_RANGES = 2000
/** In pixels: how much of a match must show in a box that scrolls sideways. */
const MARGIN = 40

/** Where a string stands in the text of an element, even across the spans of highlighted code. */
function rangesIn(root: Element, query: string): Range[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT)
  const nodes: { node: Node; start: number }[] = []
  let text = ''
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    nodes.push({ node, start: text.length })
    text += node.nodeValue
  }
  const pointAt = (offset: number, isEnd: boolean): [Node, number] => {
    const { node = root, start = 0 } =
      nodes.findLast((each) => (isEnd ? each.start < offset : each.start <= offset)) ?? {}
    return [node, offset - start]
  }
  return matchesIn(text, query, MOST_RANGES).map(({ start, end }) => {
    const range = new Range()
    range.setStart(...pointAt(start, false))
    range.setEnd(...pointAt(end, true))
    return range
  })
}

/** Scrolls each box around a match that hides it, so that it stands in the middle. */
function bringIntoView(match: Range): void {
  for (let box = match.startContainer.parentElement; box; box = box.parentElement) {
    const [at, around] = [match.getClientRects()[0], box.getBoundingClientRect()]
    if (!at) return
    if (at.top < around.top || at.bottom > around.bottom)
      box.scrollBy({ top: at.top - around.top - around.height / 2 })
    if (at.left < around.left || at.left > around.right - MARGIN)
      box.scrollBy({ left: at.left - around.left - MARGIN })
    if (box.role === 'group') return
  }
}

/**
 * Marks a string in all the log text on the page, and keeps its first match in the `data-sought` element in view
 * while texts load and rows are measured around it, until the reader takes over. `sought` is that element's number.
 */
export function useHighlight(query: string, sought: number | null): void {
  useEffect(() => {
    if (!query || !('highlights' in CSS)) return
    const listening = new AbortController()
    let isFollowing = true
    let frame = 0
    let first: Range | undefined
    const follow = (): void => {
      if (first && isFollowing) bringIntoView(first)
    }
    const sizes = new ResizeObserver(follow)
    const mark = (): void => {
      const ranges = [...document.querySelectorAll('[data-log-text]')].flatMap((root) =>
        rangesIn(root, query),
      )
      CSS.highlights.set(NAME, new Highlight(...ranges))
      const message = document.querySelector('[data-sought=true]')
      first = ranges.find((range) => message?.contains(range.startContainer))
      const rows = message?.closest('[role=group]')?.firstElementChild
      if (rows) sizes.observe(rows)
      follow()
    }
    const changes = new MutationObserver(() => {
      cancelAnimationFrame(frame)
      frame = requestAnimationFrame(mark)
    })
    changes.observe(document.body, { childList: true, subtree: true, characterData: true })
    const options = { capture: true, passive: true, signal: listening.signal }
    addEventListener('scroll', follow, options)
    for (const type of ['wheel', 'pointerdown', 'keydown'])
      addEventListener(type, () => (isFollowing = false), options)
    mark()
    return () => {
      listening.abort()
      changes.disconnect()
      sizes.disconnect()
      cancelAnimationFrame(frame)
      CSS.highlights.delete(NAME)
    }
  }, [query, sought])
}
