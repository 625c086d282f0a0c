import { useMutation, useQuery } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { Needs, useMay } from '@/components/access/role'
import { useTRPC } from '@/components/trpc'
import { Menu, MenuItem } from '@/components/ui/menu'
import { ErrorNotice } from '@/components/ui/states'
import { viewNameSchema } from '@/server/runs/shared/run-query'
import type { SavedView } from '@/server/store/table/views'
import { useCommands } from '../ui/commands'
import { NameDialog } from './name-dialog'
import { useOpenView, viewSearch, type RunsView } from './params'
import styles from './runs.module.css'

const ALL: SavedView = { name: 'All runs', search: '' }
const DELETED: SavedView = { name: 'Deleted runs', search: viewSearch({ deleted: true }) }

export function ViewMenu({ view: { project, params } }: { view: RunsView }): ReactNode {
  const openView = useOpenView()
  const trpc = useTRPC()
  const [isNaming, setNaming] = useState(false)
  const { data: saved = [], refetch } = useQuery(trpc.table.views.queryOptions({ project }))
  const save = useMutation(trpc.table.saveView.mutationOptions({ onSuccess: () => refetch() }))
  const remove = useMutation(trpc.table.removeView.mutationOptions({ onSuccess: () => refetch() }))
  const search = viewSearch(params)
  const current = saved.find((view) => view.search === search)
  const shown = current ?? (params.deleted ? DELETED : ALL)
  const views = [ALL, ...saved, DELETED]
  const open = (view: SavedView): void => openView(params.project, view.search)
  const maySave = useMay('teacher')
  useCommands('Views', [
    ...views.map((view) => ({ title: `Show the view ${view.name}`, run: () => open(view) })),
    ...(maySave ? [{ title: 'Save this view', keys: 's', run: () => setNaming(true) }] : []),
  ])
  return (
    <>
      <Menu
        label={
          <>
            <span className="muted">View</span> <span className={styles.chosen}>{shown.name}</span>
          </>
        }
      >
        {views.map((view, index) => (
          <MenuItem key={index} checked={view === shown} onClick={() => open(view)}>
            <span className="truncate spacer">{view.name}</span>
          </MenuItem>
        ))}
        <Needs role="teacher">
          <hr />
          <MenuItem onClick={() => setNaming(true)}>Save this view…</MenuItem>
          {current && (
            <MenuItem onClick={() => remove.mutate({ project, name: current.name })}>
              Forget this view
            </MenuItem>
          )}
        </Needs>
      </Menu>
      <ErrorNotice error={remove.error} />
      {isNaming && (
        <NameDialog
          title="Save this view"
          label="Name"
          verb="Save"
          schema={viewNameSchema}
          suggestions={saved.map(({ name }) => name)}
          onSubmit={(name) => save.mutateAsync({ project, name, search })}
          onClose={() => setNaming(false)}
        >
          <p className="muted">
            It keeps the search, filters, sort, grouping and columns, in place of any view of that name.
          </p>
        </NameDialog>
      )}
    </>
  )
}
