import { useQueryClient } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { useIsOwner } from '@/components/access/account'
import { useMay } from '@/components/access/role'
import { useCommands } from '@/components/commands/registry'
import { useTRPC, useTRPCClient } from '@/components/trpc'
import { Menu, MenuItem } from '@/components/ui/menu'
import { projectNameSchema } from '@/server/engine/run-query'
import type { Project } from '@/server/store/projects'
import { NameDialog } from './name-dialog'
import { useOpenView } from './params'
import styles from './runs.module.css'

export function ProjectMenu({
  project,
  projects,
}: {
  project: Project
  projects: readonly Project[]
}): ReactNode {
  const openView = useOpenView()
  const client = useTRPCClient()
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const [asking, setAsking] = useState<'new' | 'rename'>()
  const [mayCreate, mayRename] = [useIsOwner(), useMay('admin')]
  const open = ({ id }: Project): void => openView(id)
  const save = async (name: string): Promise<void> => {
    const saved = await (asking === 'new'
      ? client.projects.create.mutate({ name })
      : client.projects.rename.mutate({ project: project.id, name }))
    await queryClient.invalidateQueries(trpc.projects.pathFilter())
    if (asking === 'new') open(saved)
  }
  useCommands('Projects', [
    ...projects
      .filter((other) => other !== project)
      .map((other) => ({ title: `Switch to the project ${other.name}`, run: () => open(other) })),
    ...(mayCreate ? [{ title: 'New project', run: () => setAsking('new') }] : []),
    ...(mayRename ? [{ title: 'Rename this project', run: () => setAsking('rename') }] : []),
  ])
  return (
    <>
      <Menu
        label={
          <>
            <span className="muted">Project</span> <span className={styles.chosen}>{project.name}</span>
          </>
        }
      >
        {projects.map((each) => (
          <MenuItem key={each.id} onClick={() => open(each)}>
            <span className="truncate spacer">{each.name}</span>
            {each.id === project.id && <span aria-hidden>✓</span>}
          </MenuItem>
        ))}
        {mayRename && <hr />}
        {mayCreate && <MenuItem onClick={() => setAsking('new')}>New project…</MenuItem>}
        {mayRename && <MenuItem onClick={() => setAsking('rename')}>Rename this project…</MenuItem>}
      </Menu>
      {asking && (
        <NameDialog
          title={asking === 'new' ? 'New project' : 'Rename this project'}
          label="Name"
          verb={asking === 'new' ? 'Create' : 'Rename'}
          schema={projectNameSchema}
          initial={asking === 'new' ? '' : project.name}
          onSubmit={save}
          onClose={() => setAsking(undefined)}
        >
          {asking === 'new' && (
            <p className="muted">A project has its own runs, views, prices and endpoints.</p>
          )}
        </NameDialog>
      )}
    </>
  )
}
