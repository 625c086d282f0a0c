import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { FoundFolders } from '@/components/folders/found-folders'
import { useFolders } from '@/components/folders/use-folders'
import { useProject } from '@/components/shell/project'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { counted } from '@/server/common/figures'
import type { Imports } from './import/use-imports'
import type { RunsView } from './params'
import styles from './runs.module.css'

/** For a project without runs. */
export function Welcome({
  view: { project, change },
  imports,
}: {
  view: RunsView
  imports: Imports
}): ReactNode {
  const here = useProject()
  const { data: deleted } = useQuery(
    useTRPC().table.page.queryOptions({ project, filter: { deleted: true }, pageSize: 1 }),
  )
  const { folders, watch, isChanging, error } = useFolders()
  // The folders come first, and would push the rest aside if they came late.
  if (folders === undefined && !error) return <Loading what="the agents’ folders" />
  const offered = folders?.filter(({ watchedIn }) => watchedIn === null || watchedIn === here.id) ?? []
  return (
    <section className={styles.welcome}>
      <h2>See what your agent’s model saw</h2>
      <p>
        Pleat reads an agent’s log and shows what filled the context window, what each compaction lost, where
        the cache broke, and what it cost.
      </p>
      <ErrorNotice error={error} />
      {offered.length > 0 && <FoundFolders folders={offered} isChanging={isChanging} onWatch={watch} />}
      <div className={styles.target}>
        <strong>Drop logs or folders anywhere on this page</strong>
        <p>
          Claude Code, Codex, Gemini CLI, SWE-agent, mini-swe-agent, OpenHands, Inspect, ATIF, OpenTelemetry,
          and OpenAI or Anthropic messages, also in data sets and archives.
        </p>
        <div className={styles.row}>
          <Button onClick={() => imports.choose('files')}>Choose files</Button>
          <Button onClick={() => imports.choose('folder')}>Choose a folder</Button>
        </div>
      </div>
      <div className={styles.row}>
        <Button
          variant={offered.length > 0 ? 'plain' : 'primary'}
          disabled={imports.examples.isPending}
          onClick={imports.examples.load}
        >
          Load example runs
        </Button>
        <span>Made-up runs of one coding task, with summaries and cache breaks.</span>
      </div>
      <p>
        From a terminal: <code>{offered.length > 0 ? 'pleat serve --found' : 'pleat import FOLDER'}</code>
      </p>
      {deleted && deleted.total > 0 && (
        <Button onClick={() => change({ deleted: true })}>
          Show {counted(deleted.total, 'deleted run')}
        </Button>
      )}
    </section>
  )
}
