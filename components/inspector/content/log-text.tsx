import { lazy, Suspense, use, useState, type ReactNode } from 'react'
import { compact, counted } from '@/server/common/figures'
import { matchesIn } from '@/server/common/literal'
import styles from './content.module.css'
import { ReadingContext } from './reading'

const RichText = lazy(() => import('./rich-text'))

const FOLD = { lines: 14, characters: 1600 }
/** Each unfolding adds this many characters, which keeps the DOM bounded however long the text is. */
const PAGE = 100_000
const EXCERPT = { most: 20, before: 80, after: 160 }

/** The length of the part that shows while folded. A text that is little longer is not folded at all. */
function foldedLength(text: string): number {
  const lines = text.slice(0, FOLD.characters).split('\n', FOLD.lines).join('\n')
  return text.length - lines.length < 200 ? text.length : lines.length
}

/** The matches beyond the fold, each with its surroundings. */
function Excerpts({ rest, query }: { rest: string; query: string }): ReactNode {
  let end = 0
  const excerpts: string[] = []
  for (const { start: at, end: after } of matchesIn(rest, query, EXCERPT.most)) {
    if (at < end) continue
    const start = Math.max(at - EXCERPT.before, rest.lastIndexOf('\n', at) + 1)
    const tail = rest
      .slice(after, after + EXCERPT.after)
      .split('\n', 1)
      .join('')
    end = after + tail.length
    excerpts.push(`… ${rest.slice(start, end)}`)
  }
  return excerpts.length > 0 && <pre data-log-text>{excerpts.join('\n')}</pre>
}

interface Props {
  readonly text: string
  /** The true length, if the text arrived cut. */
  readonly length?: number
  readonly language?: string | undefined
  /** Shows it all at once, up to a page. */
  readonly unfolded?: boolean | undefined
}

/** A text from a log, folded if it is long, with its true size. */
export function LogText({ text, length = text.length, language, unfolded }: Props): ReactNode {
  const { plain, query, loadWhole } = use(ReadingContext)
  const [pages, setPages] = useState(unfolded ? 1 : 0)
  if (length === 0) return <p className="muted">(empty)</p>

  const folded = foldedLength(text)
  const shown = text.slice(0, pages === 0 ? folded : pages * PAGE)
  const rest = text.slice(shown.length)
  const lines = length === text.length && rest.length < PAGE ? rest.trim().split('\n').length : 0
  const bare = <pre>{shown}</pre>
  // Formatting could hide a part of a match, such as a link's address.
  const isBare = plain || (language === 'markdown' && matchesIn(shown, query, 1).length > 0)
  const unfold = (): void => {
    loadWhole()
    setPages(shown.length < pages * PAGE ? pages : pages + 1)
  }
  return (
    <div className={styles.text}>
      <div data-log-text>
        {isBare || (!language && !shown.includes('\u001b[')) ? (
          bare
        ) : (
          <Suspense fallback={bare}>
            <RichText text={shown} language={language} />
          </Suspense>
        )}
      </div>
      {query && rest && (
        <Excerpts rest={text.slice(Math.max(0, shown.length - query.length + 1))} query={query} />
      )}
      {shown.length < length && (
        <button type="button" className={styles.more} onClick={unfold}>
          … {lines > 1 ? counted(lines, 'more line') : `${compact(length - shown.length)} more characters`},
          of {compact(length)} characters in all
        </button>
      )}
      {pages > 0 && folded < length && !unfolded && (
        <button type="button" className={styles.more} onClick={() => setPages(0)}>
          Fold
        </button>
      )}
    </div>
  )
}
