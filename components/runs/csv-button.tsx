import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPCClient } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Dialog } from '@/components/ui/dialog'
import { download } from '@/components/ui/download'
import { ErrorNotice } from '@/components/ui/states'
import type { RunFilter } from '@/server/runs/shared/run-query'
import { useCommands } from '../ui/commands'
import type { RunsView } from './params'

export function CsvButton({
  view,
  filter,
  variant,
}: {
  view: RunsView
  filter: RunFilter
  variant: 'plain' | 'quiet'
}): ReactNode {
  const { table } = useTRPCClient()
  const { project, params } = view
  const { mutate, isPending, error, reset } = useMutation({
    async mutationFn() {
      const csv = await (params.group
        ? table.groupsCsv.query({
            project,
            filter,
            by: params.group,
            sort: params.groupSort,
            descending: params.groupDesc,
          })
        : table.csv.mutate({ project, filter, sort: params.sort, descending: params.desc }))
      download(
        params.group ? `runs-by-${params.group}.csv` : 'runs.csv',
        new Blob([csv], { type: 'text/csv' }),
      )
    },
  })
  const run = (): void => mutate()
  useCommands('Export', [{ title: 'Export this table as CSV', keys: 'e', run }])
  return (
    <>
      <Button variant={variant} disabled={isPending} onClick={run}>
        {isPending ? 'Exporting…' : 'Export CSV'}
      </Button>
      {error && (
        <Dialog title="The export failed" onClose={reset}>
          <ErrorNotice error={error} />
        </Dialog>
      )}
    </>
  )
}
