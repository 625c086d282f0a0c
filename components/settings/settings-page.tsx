import type { ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { PageBar } from '@/components/ui/pane'
import { EndpointList } from './endpoint-list'
import { PriceList } from './price-list'
import { PurgeSection } from './purge-section'
import { Sections } from './section'

export function SettingsPage(): ReactNode {
  return (
    <>
      <PageBar title="Settings" />
      <Sections>
        <EndpointList />
        <Needs role="admin">
          <PurgeSection />
        </Needs>
        <PriceList />
      </Sections>
    </>
  )
}
