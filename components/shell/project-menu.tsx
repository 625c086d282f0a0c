import dynamic from 'next/dynamic'
import { useState, type ReactNode } from 'react'
import { useIsOwner } from '@/components/access/account'
import { useMay } from '@/components/access/role'
import { Menu, MenuItem } from '@/components/ui/menu'
import { inProjectAddress } from '@/server/common/page-address'
import type { Project } from '@/server/store/projects'
import { useCommands } from '../ui/commands'
import { useProjects } from './project'
import styles from './top-bar.module.css'

const ProjectDialog = dynamic(() => import('./project-dialog').then((module) => module.ProjectDialog))

/** Names the page's project. Choosing another opens the same section of it. */
export function ProjectMenu({ project, section }: { project: Project; section: string }): ReactNode {
  const projects = useProjects()
  const [asking, setAsking] = useState<'new' | 'rename'>()
  const [mayCreate, mayRename] = [useIsOwner(), useMay('admin')]
  const open = ({ id }: Project): void => location.assign(inProjectAddress(section, id))
  useCommands('Projects', [
    ...projects
      .filter((other) => other.id !== project.id)
      .map((other) => ({ title: `Switch to the project ${other.name}`, run: () => open(other) })),
    ...(mayCreate ? [{ title: 'New project', run: () => setAsking('new') }] : []),
    ...(mayRename ? [{ title: 'Rename this project', run: () => setAsking('rename') }] : []),
  ])
  return (
    <>
      <Menu
        variant="quiet"
        label={
          <>
            <span className="muted">Project</span> <span className={styles.project}>{project.name}</span>
          </>
        }
      >
        {projects.map((each) => (
          <MenuItem key={each.id} checked={each.id === project.id} onClick={() => open(each)}>
            <span className="truncate spacer">{each.name}</span>
          </MenuItem>
        ))}
        {mayRename && <hr />}
        {mayCreate && <MenuItem onClick={() => setAsking('new')}>New project…</MenuItem>}
        {mayRename && <MenuItem onClick={() => setAsking('rename')}>Rename this project…</MenuItem>}
      </Menu>
      {asking && (
        <ProjectDialog
          renamed={asking === 'rename' ? project : undefined}
          onSaved={asking === 'new' ? open : () => location.reload()}
          onClose={() => setAsking(undefined)}
        />
      )}
    </>
  )
}
