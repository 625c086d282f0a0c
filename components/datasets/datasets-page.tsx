'use client'

import { useQuery } from '@tanstack/react-query'
import { useMemo, type ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { useTRPC, type Outputs } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Link } from '@/components/ui/link'
import { PageBar } from '@/components/ui/pane'
import { Empty, ErrorNotice, Loading } from '@/components/ui/states'
import { timeText } from '@/components/ui/time'
import { compact, UNKNOWN, whole } from '@/server/common/figures'
import type { TableColumn } from '../ui/table/column'
import { DataTable } from '../ui/table/data-table'
import { NewDatasetButton } from './new-dataset'
import { titleIn, useForm, type Form } from './use-form'

type Row = Outputs['datasets']['list'][number]

const hrefOf = ({ id }: Row): string => `/datasets/${id}`

const figure = (title: string, cell: TableColumn<Row>['cell'], width = 88): TableColumn<Row> => ({
  ...{ id: title, title, width, cell },
  numeric: true,
})

const columnsOf = (form: Form | undefined): TableColumn<Row>[] => [
  {
    id: 'name',
    title: 'Data set',
    cell: (row) => (
      <>
        <Link href={hrefOf(row)} prefetch={false}>
          {row.name}
        </Link>{' '}
        {row.latest?.withdrawn != null && <Badge tone="warning">withdrawn</Badge>}
      </>
    ),
  },
  { id: 'method', title: 'Recipe', width: 176, cell: ({ method }) => titleIn(form?.methods, method) },
  { id: 'format', title: 'Format', width: 156, cell: ({ format }) => titleIn(form?.outputs, format) },
  figure('Builds', ({ builds }) => whole(builds), 64),
  figure('Examples', ({ latest }) => whole(latest?.kept.examples)),
  figure('Trained turns', ({ latest }) => whole(latest?.kept.turns), 104),
  figure('Tokens', ({ latest }) => compact(latest?.tokens, latest?.exact ? 'exact' : 'estimated')),
  figure('Last built', ({ latest }) => (latest ? timeText(latest.createdAt) : UNKNOWN), 148),
]

export function DatasetsPage(): ReactNode {
  const { data, error } = useQuery(useTRPC().datasets.list.queryOptions({}))
  const form = useForm().data
  const columns = useMemo(() => columnsOf(form), [form])
  return (
    <>
      <PageBar title="Data sets">
        <span className="spacer" />
        <Needs role="teacher">
          <NewDatasetButton />
        </Needs>
      </PageBar>
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="data sets" />}
      {data && (
        <DataTable
          label="Data sets"
          columns={columns}
          rows={data}
          rowId={({ id }) => id}
          hrefOf={hrefOf}
          empty={
            <Empty title="No data sets yet">
              <p>
                A data set turns runs, edits and grades into training data: SFT stages, preference pairs, or
                GRPO rollouts. Choose New data set, or run <code>pleat dataset build</code>.
              </p>
            </Empty>
          }
        />
      )}
    </>
  )
}
