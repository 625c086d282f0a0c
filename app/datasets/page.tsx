import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { DatasetsPage } from '@/components/datasets/datasets-page'

export const metadata: Metadata = { title: 'Data sets' }

export default function Page(): ReactNode {
  return <DatasetsPage />
}
