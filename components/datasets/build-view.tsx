import type { ReactNode } from 'react'
import { Pane } from '@/components/ui/pane'
import { Empty } from '@/components/ui/states'
import { FILTERS } from '@/server/engine/curriculum/filters'
import styles from './datasets.module.css'
import { Distributions } from './distributions'
import { DroppedList } from './dropped-list'
import { Examples } from './examples'
import { Files } from './files'
import { Funnel } from './funnel'
import { useParams, type Build } from './params'

const TABS = [
  { id: 'funnel', title: 'Funnel' },
  { id: 'distributions', title: 'Distributions' },
  { id: 'files', title: 'Files' },
] as const

function whyEmpty({ selected, kind, funnel }: Build['summary']): string {
  if (selected.logs === 0) return 'No run matches the recipe. Change its selection, or import some runs.'
  if (
    funnel.some(
      ({ filter, examples }) => filter === 'outcome' && examples === selected.examples && examples > 0,
    )
  )
    return `None of these is known to be solved. A branch gets an outcome from a replay that continues it to its end. To train on them as they are, turn off “${FILTERS.outcome.label}” in the recipe.`
  if (selected.examples > 0) return 'Choose a filter in the funnel to see what it dropped, and why.'
  return kind === 'preference'
    ? 'No branch has a refinement or an A/B grade. Refine a memory call, or grade pairs in a queue.'
    : 'The selected runs have no reply of a model.'
}

function Contents({ build }: { build: Build }): ReactNode {
  const [{ dropped }] = useParams()
  const { withdrawn, summary } = build
  if (withdrawn === null && dropped !== null) return <DroppedList build={build} filter={dropped} />
  if (withdrawn === null && summary.kept.examples > 0) return <Examples build={build} />
  return (
    <div className={styles.wide}>
      <Empty title={withdrawn === null ? 'This build kept no example' : 'This build was withdrawn'}>
        <p>
          {withdrawn === null
            ? whyEmpty(summary)
            : `${withdrawn} Its files and previews are erased. Build it again.`}
        </p>
      </Empty>
    </div>
  )
}

export function BuildView({ build }: { build: Build }): ReactNode {
  const [{ tab }, set] = useParams()
  return (
    <div className={styles.build}>
      <Pane label="Build" tabs={TABS} tab={tab} onTab={(next) => set({ tab: next })}>
        <div className={styles.figures} tabIndex={0}>
          {tab === 'funnel' && <Funnel summary={build.summary} />}
          {tab === 'distributions' && <Distributions summary={build.summary} />}
          {tab === 'files' && <Files build={build} />}
        </div>
      </Pane>
      <Contents build={build} />
    </div>
  )
}
