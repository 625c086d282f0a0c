'use client'

import type { ReactNode } from 'react'
import { Section } from '@/components/settings/section'
import table from '@/components/settings/settings.module.css'
import { useProject, useProjects } from '@/components/shell/project'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { ErrorNotice } from '@/components/ui/states'
import { timeText } from '@/components/ui/time'
import { UNKNOWN } from '@/server/common/figures'
import styles from './folders.module.css'
import { folderSize, useFolders } from './use-folders'

export function FolderSettings(): ReactNode {
  const project = useProject()
  const projects = useProjects()
  const { folders, watch, stop, isChanging, error } = useFolders()
  if (!folders) return <ErrorNotice error={error} />
  const problems = folders.flatMap((folder) => folder.problems)
  return (
    <Section
      title="Session folders"
      about="Where the agents on this machine keep their sessions. Pleat imports a watched folder's sessions as they are written, also after a restart, and reads nothing else in it. If you stop, its runs stay."
    >
      <ErrorNotice error={error} />
      {folders.length === 0 && <p>No agent has sessions in its usual folder.</p>}
      {folders.length > 0 && (
        <table className={table.table}>
          <thead>
            <tr>
              <th>Agent</th>
              <th>Folder</th>
              <th className="number">Size</th>
              <th className="number">Last written</th>
              <th>State</th>
              <th>
                <span className="visually-hidden">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {folders.map((folder) => {
              const { agent, path, shownPath, lastWritten, watchedIn } = folder
              const other = projects.find(({ id }) => id === watchedIn && id !== project.id)
              return (
                <tr key={path}>
                  <th scope="row">{agent}</th>
                  <td>
                    <code title={path}>{shownPath}</code>
                  </td>
                  <td className="number">{folderSize(folder)}</td>
                  <td className="number">{lastWritten === null ? UNKNOWN : timeText(lastWritten)}</td>
                  <td className={styles.state}>
                    <Badge tone={watchedIn ? 'success' : 'neutral'}>
                      {watchedIn ? 'watched' : 'not watched'}
                      {other && ` for ${other.name}`}
                    </Badge>
                  </td>
                  <td className={`number ${styles.state}`}>
                    <Button
                      variant="quiet"
                      disabled={isChanging}
                      // The second click of a double click would land on the opposite action.
                      onClick={({ detail }) => detail < 2 && (watchedIn ? stop(path) : watch([path]))}
                    >
                      {watchedIn ? 'Stop watching' : 'Import and watch'}
                    </Button>
                  </td>
                </tr>
              )
            })}
          </tbody>
        </table>
      )}
      {problems.length > 0 && (
        <details className={styles.problems}>
          <summary>Files that could not be read</summary>
          {problems.map(({ path, error: cause }) => (
            <p key={path}>
              <code>{path}</code> {cause}
            </p>
          ))}
        </details>
      )}
    </Section>
  )
}
