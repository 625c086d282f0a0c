import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { BankPage } from '@/components/bank/bank-page'

export const metadata: Metadata = { title: 'Bank' }

export default function Page(): ReactNode {
  return <BankPage />
}
