import type { ReactNode } from 'react'
import { Needs } from '@/components/access/role'
import { EndpointList } from './endpoint-list'
import { PriceList } from './price-list'
import { PurgeSection } from './purge-section'
import styles from './settings.module.css'

export function SettingsPage(): ReactNode {
  return (
    <div className={styles.page}>
      <h1>Settings</h1>
      <EndpointList />
      <PriceList />
      <Needs role="admin">
        <PurgeSection />
      </Needs>
    </div>
  )
}
