import type { ReactNode } from 'react'
import { Link } from '@/components/ui/link'
import { Empty } from '@/components/ui/states'

export function NoAccounts(): ReactNode {
  return (
    <Empty title="This server has no accounts">
      <p>
        It answers this machine only, so nobody signs in. To share it, start it with{' '}
        <code>pleat serve --public-url URL</code>.
      </p>
      <Link href="/runs">Go to the runs</Link>
    </Empty>
  )
}
