import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { RunsPage } from '@/components/runs/runs-page'

export const metadata: Metadata = { title: 'Runs' }

export default function Page(): ReactNode {
  return <RunsPage />
}
