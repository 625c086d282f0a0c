import { useState, type ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import type { ListedFolder } from '@/server/live/watch/choice'
import styles from './folders.module.css'
import { folderSize } from './use-folders'

interface Props {
  readonly folders: readonly ListedFolder[]
  readonly isChanging: boolean
  readonly onWatch: (paths: string[]) => void
}

/** Offers the agents' session folders to a project that has no runs. */
export function FoundFolders({ folders, isChanging, onWatch }: Props): ReactNode {
  const [unchecked, setUnchecked] = useState<readonly string[]>([])
  const free = folders.filter(({ watchedIn }) => watchedIn === null).map(({ path }) => path)
  const checked = free.filter((path) => !unchecked.includes(path))
  const toggle = (path: string): void =>
    setUnchecked(
      unchecked.includes(path) ? unchecked.filter((other) => other !== path) : [...unchecked, path],
    )
  return (
    <section aria-label="Sessions on this machine" className={styles.found}>
      <h3>Sessions on this machine</h3>
      <div className={styles.choices}>
        {folders.map((folder) => {
          const { agent, path, shownPath, watchedIn } = folder
          return (
            <label key={path}>
              <input
                type="checkbox"
                checked={watchedIn !== null || checked.includes(path)}
                disabled={watchedIn !== null}
                onChange={() => toggle(path)}
              />
              <strong>{agent}</strong>
              <code className="truncate" title={path}>
                {shownPath}
              </code>
              <span className="number">{folderSize(folder)}</span>
            </label>
          )
        })}
      </div>
      <footer>
        <Button
          variant="primary"
          disabled={isChanging || checked.length === 0}
          onClick={() => onWatch(checked)}
        >
          Import and watch
        </Button>
        {free.length > 0 ? (
          <span>Pleat reads the session logs, never the logins beside them.</span>
        ) : (
          <span>
            Pleat is watching these. You can stop that in <Link href="/settings">Settings</Link>.
          </span>
        )}
      </footer>
    </section>
  )
}
