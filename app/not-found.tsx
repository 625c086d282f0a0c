import type { ReactNode } from 'react'
import { Link } from '@/components/ui/link'
import { Empty } from '@/components/ui/states'

export default function NotFound(): ReactNode {
  return (
    <Empty title="There is no page at this address">
      <Link href="/runs">Go to the runs</Link>
    </Empty>
  )
}
