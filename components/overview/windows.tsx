import { sum } from 'd3-array'
import type { ReactNode } from 'react'
import type { Colour } from '@/server/charts/palette'
import { compact, counted } from '@/server/common/figures'
import type { Overview } from '@/server/usage/overview'
import { FILL_LISTS, type FillList, type WindowPart } from '@/server/usage/shared/measures'
import styles from './overview.module.css'
import { Opens, PathText, Section, shareText } from './parts'
import { fillTitle } from './titles'

const LIST_TITLES: Readonly<Record<FillList, string>> = {
  parts: 'By kind',
  tools: 'Tool results, by tool',
  files: 'Tool results, by file',
  unused: 'Unused schemas, by tool',
}

const FEWEST_ROWS = 6

function colourOf(list: FillList, name: string): Colour {
  if (list !== 'parts') return list === 'unused' ? 'system' : 'observation'
  const part = name as WindowPart
  return part === 'schemas' || part === 'unusedSchemas' ? 'system' : part
}

export function Windows({ overview: { windows } }: { overview: Overview }): ReactNode {
  const all = sum(windows.parts, ({ tokens }) => tokens)
  const widest = windows.parts[0]?.tokens
  if (!widest) return null
  return (
    <Section
      title="What fills the windows"
      aside={
        <span className={styles.note}>
          Shares of all prompt tokens. Text counts at each call that sent it.
        </span>
      }
    >
      <div className={styles.windows}>
        {FILL_LISTS.map((list) => {
          const rows = windows[list].slice(0, Math.max(FEWEST_ROWS, windows.parts.length))
          return (
            rows.length > 0 && (
              <table key={list} aria-label={LIST_TITLES[list]} className={`${styles.table} ${styles.fill}`}>
                <thead>
                  <tr>
                    <th>{LIST_TITLES[list]}</th>
                    <th>Share</th>
                  </tr>
                </thead>
                <tbody>
                  {rows.map(({ name, tokens, runs }) => (
                    <tr key={name}>
                      <th scope="row">
                        <Opens
                          row
                          figure={{ kind: 'fill', list, name }}
                          title={`${fillTitle(list, name)}\n${compact(tokens, 'estimated')} tokens in ${counted(runs, 'run')}`}
                        >
                          {list === 'files' ? (
                            <PathText path={name} />
                          ) : (
                            <span className="truncate">{fillTitle(list, name)}</span>
                          )}
                        </Opens>
                        <span
                          aria-hidden
                          className={styles.bar}
                          style={{
                            width: `${(100 * tokens) / widest}%`,
                            background: `var(--${colourOf(list, name)})`,
                          }}
                        />
                      </th>
                      <td className="number">{shareText(tokens / all, 1)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )
          )
        })}
      </div>
    </Section>
  )
}
