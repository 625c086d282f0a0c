import type { ReactNode } from 'react'
import { DatasetPage } from '@/components/datasets/dataset-page'

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params
  return <DatasetPage key={id} id={id} />
}
