import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { JoinPage } from '@/components/access/join-page'

export const metadata: Metadata = { title: 'Join' }

export default function Page(): ReactNode {
  return <JoinPage />
}
