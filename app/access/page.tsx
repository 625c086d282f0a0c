import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { AccessPage } from '@/components/access/access-page'

export const metadata: Metadata = { title: 'Access' }

export default function Page(): ReactNode {
  return <AccessPage />
}
