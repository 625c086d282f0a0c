import type { ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { PageBar } from '@/components/ui/pane'
import { FolderSettings } from '../folders/folder-settings'
import { EndpointList } from '../inference/endpoint-list'
import { PurgeSection } from '../purge/purge-section'
import { PriceList } from './price-list'
import { Sections } from './section'

export function SettingsPage(): ReactNode {
  return (
    <>
      <PageBar title="Settings" />
      <Sections>
        <FolderSettings />
        <EndpointList />
        <Needs role="admin">
          <PurgeSection />
        </Needs>
        <PriceList />
      </Sections>
    </>
  )
}
