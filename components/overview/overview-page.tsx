'use client'

import dynamic from 'next/dynamic'
import type { ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { AskButton } from '@/components/questions/ask-button'
import { QuestionBar } from '@/components/questions/question-bar'
import { FilterBar } from '@/components/runs/filters/filter-bar'
import { SearchBox } from '@/components/runs/filters/search-box'
import { ImportControls } from '@/components/runs/import/import-controls'
import { ImportList } from '@/components/runs/import/import-list'
import { useImports } from '@/components/runs/import/use-imports'
import { NoRows } from '@/components/runs/no-rows'
import { isFiltered, pageSearch, type RunsView } from '@/components/runs/params'
import { SweepStep } from '@/components/runs/sweep-step'
import { useRunsView } from '@/components/runs/use-view'
import { Welcome } from '@/components/runs/welcome'
import { useProject } from '@/components/shell/project'
import { useRouter } from '@/components/ui/link'
import { PageBar } from '@/components/ui/pane'
import { Empty, ErrorNotice, Loading, Notice } from '@/components/ui/states'
import { counted } from '@/server/common/figures'
import type { Overview } from '@/server/usage/overview'
import { Bill } from './bill'
import { WorstCompactions } from './compactions'
import { Findings } from './findings'
import { Headline } from './headline'
import { OverTime } from './over-time'
import styles from './overview.module.css'
import { useChartParams, useOpenFigure } from './params'
import { RecentDays } from './recent-days'
import { Remedies } from './remedies'
import { useOverview } from './use-overview'
import { Windows } from './windows'

/** It brings the engine with it. */
const BehindDialog = dynamic(async () => (await import('./behind-dialog')).BehindDialog, {
  loading: () => null,
})

function Sections({
  overview,
  view,
  isStale,
}: {
  overview: Overview
  view: RunsView
  isStale: boolean
}): ReactNode {
  const [figure, open] = useOpenFigure()
  return (
    <div className={styles.scroller}>
      <div className={styles.sections} aria-busy={isStale}>
        <Headline overview={overview} view={view} />
        {overview.total !== null && overview.total > 0 && (
          <div className={styles.halves}>
            <Bill overview={overview} total={overview.total} />
            <Remedies overview={overview} />
          </div>
        )}
        <OverTime overview={overview} />
        <Windows overview={overview} />
        <div className={styles.trouble}>
          <WorstCompactions view={view} />
          <Findings overview={overview} />
        </div>
        <footer>
          <SweepStep view={view} />
        </footer>
      </div>
      {figure && (
        <BehindDialog
          key={JSON.stringify(figure)}
          view={view}
          figure={figure}
          overview={overview}
          onClose={() => open(null)}
        />
      )}
    </div>
  )
}

export function OverviewPage(): ReactNode {
  const project = useProject()
  const view = useRunsView()
  const router = useRouter()
  const imports = useImports(project.id)
  const [{ by }] = useChartParams()
  const { data, error, isPlaceholderData } = useOverview(view, by === 'cause' ? 'model' : by)
  const hasNone = data?.runs === 0 && data.staleRuns === 0
  const isNew = hasNone && !isFiltered(view.params) && !isPlaceholderData
  return (
    <div className={styles.page}>
      <PageBar title="Overview">
        {!isNew && <SearchBox view={view} />}
        <span className="spacer" />
        {!isNew && <AskButton view={view} />}
        <Needs role="teacher">
          <ImportControls imports={imports} />
        </Needs>
      </PageBar>
      <ImportList imports={imports} />
      {view.params.question && <QuestionBar view={view} />}
      {!isNew && (
        <FilterBar view={view}>
          <RecentDays view={view} />
        </FilterBar>
      )}
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="the overview" />}
      {data && data.staleRuns > 0 && (
        <Notice>
          Not counted yet: {counted(data.staleRuns, 'run')} that an earlier version stored. Each joins once it
          has been refreshed.
        </Notice>
      )}
      {isNew && (
        <Needs
          role="teacher"
          otherwise={
            <Empty title="No runs yet">A teacher or an admin of this project can import some.</Empty>
          }
        >
          <Welcome
            view={{ ...view, change: (patch) => router.push(`/runs${pageSearch(patch)}`) }}
            imports={imports}
          />
        </Needs>
      )}
      {hasNone && isFiltered(view.params) && <NoRows view={view} total={0} />}
      {data && data.runs > 0 && <Sections overview={data} view={view} isStale={isPlaceholderData} />}
    </div>
  )
}
