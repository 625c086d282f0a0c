'use client'

import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { whole } from '@/server/common/figures'
import type { QueueView } from '@/server/grading/queues/review'
import { useTRPC } from '../../trpc'
import { Link } from '../../ui/link'
import { PageBar } from '../../ui/pane'
import { Empty, ErrorNotice, Loading } from '../../ui/states'
import type { TableColumn } from '../../ui/table/column'
import { DataTable } from '../../ui/table/data-table'
import { timeText } from '../../ui/time'
import { KIND_TITLES, rubricTitle } from '../rubric-select'
import { NewQueueButton } from './new-queue'
import { ProgressBar } from './progress-bar'

const hrefOf = ({ id }: QueueView): string => `/queues/${id}`
const count = (title: string, of: (queue: QueueView) => number): TableColumn<QueueView> => ({
  id: title,
  title,
  numeric: true,
  width: 96,
  cell: (queue) => whole(of(queue)),
})

const COLUMNS: readonly TableColumn<QueueView>[] = [
  {
    id: 'name',
    title: 'Queue',
    cell: (queue) => (
      <Link href={hrefOf(queue)} prefetch={false}>
        {queue.name}
      </Link>
    ),
  },
  { id: 'rubric', title: 'Rubric', cell: ({ rubric }) => rubricTitle(rubric) },
  { id: 'kind', title: 'An item is', width: 140, cell: ({ rubric }) => KIND_TITLES[rubric.appliesTo] },
  {
    id: 'progress',
    title: 'Progress',
    width: 250,
    cell: ({ progress }) => <ProgressBar progress={progress} />,
  },
  count('Overlap', ({ overlap }) => overlap),
  count('Left for you', ({ progress }) => progress.left),
  count('Flagged', ({ progress }) => progress.flagged),
  { id: 'made', title: 'Made', numeric: true, width: 160, cell: ({ createdAt }) => timeText(createdAt) },
]

export function QueuesPage(): ReactNode {
  const { data, error } = useQuery(useTRPC().queues.list.queryOptions({}))
  return (
    <>
      <PageBar title="Queues">
        <span className="spacer" />
        <NewQueueButton filter={{}} variant="primary" />
      </PageBar>
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="queues" />}
      {data && (
        <DataTable
          label="Queues"
          columns={COLUMNS}
          rows={data}
          rowId={({ id }) => id}
          hrefOf={hrefOf}
          empty={
            <Empty title="No queues yet">
              <p>
                A queue deals out memory calls, steps, runs or pairs of branches to grade by keyboard, alone
                or with others.
              </p>
              <Link href="/runs">Filter the runs, then choose New queue</Link>
            </Empty>
          }
        />
      )}
    </>
  )
}
