'use client'

import { useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useRef, type ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { AskButton } from '@/components/questions/ask-button'
import { QuestionBar } from '@/components/questions/question-bar'
import { useProject, useProjects } from '@/components/shell/project'
import { useTRPC } from '@/components/trpc'
import { PageBar } from '@/components/ui/pane'
import { Empty } from '@/components/ui/states'
import { SearchBox } from './filters/search-box'
import { GroupList } from './group-list'
import { ImportControls } from './import/import-controls'
import { ImportList } from './import/import-list'
import { useImports } from './import/use-imports'
import { RunList } from './run-list'
import styles from './runs.module.css'
import { useRunsView } from './use-view'
import { ViewMenu } from './view-menu'
import { Welcome } from './welcome'

const WATCH_MS = 1000

/** Loads the table again whenever the project's runs change, whoever changed them. */
function useLiveTable(project: string): void {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const { data: edition, isError } = useQuery(
    trpc.table.watch.queryOptions({ project }, { refetchInterval: WATCH_MS, gcTime: 0 }),
  )
  const seen = useRef(edition)
  useEffect(() => {
    if (seen.current !== undefined && !isError) {
      void queryClient.invalidateQueries(trpc.table.page.pathFilter())
      void queryClient.invalidateQueries(trpc.questions.tally.pathFilter())
      void queryClient.invalidateQueries(trpc.table.groups.pathFilter())
      void queryClient.invalidateQueries(trpc.table.totals.pathFilter())
    }
    seen.current = edition
  }, [edition, isError, queryClient, trpc])
}

export function RunsPage(): ReactNode {
  const project = useProject()
  const projects = useProjects()
  const view = useRunsView()
  const { params } = view
  const imports = useImports(project.id)
  useLiveTable(project.id)
  const welcome = (
    <Needs
      role="teacher"
      otherwise={<Empty title="No runs yet">A teacher or an admin of this project can import some.</Empty>}
    >
      <Welcome view={view} imports={imports} />
    </Needs>
  )
  return (
    <div className={styles.page}>
      <PageBar title="Runs">
        <ViewMenu view={view} />
        <SearchBox view={view} />
        <span className="spacer" />
        <AskButton view={view} />
        <Needs role="teacher">
          <ImportControls imports={imports} />
        </Needs>
      </PageBar>
      <ImportList imports={imports} />
      {params.question && <QuestionBar view={view} />}
      {params.group ? (
        <GroupList view={view} by={params.group} welcome={welcome} />
      ) : (
        <RunList view={view} projects={projects} welcome={welcome} />
      )}
    </div>
  )
}
