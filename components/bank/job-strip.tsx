import { useQuery } from '@tanstack/react-query'
import { useEffect, useEffectEvent, type ReactNode } from 'react'
import { JobView } from '@/components/jobs/job-view'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import styles from './bank.module.css'
import { useBankParams } from './params'
import { useRefresh } from './use-refresh'

/** A job above the tabs, which are read again as it gets on. */
export function JobStrip({ id }: { id: string }): ReactNode {
  const { set } = useBankParams()
  const { data } = useQuery(useTRPC().jobs.get.queryOptions({ id }))
  const refresh = useEffectEvent(useRefresh())
  const [status, done] = [data?.status, data?.progress?.done]
  useEffect(() => void refresh(), [status, done])
  return (
    <div className={styles.job} tabIndex={0}>
      <JobView id={id} />
      <Button variant="quiet" onClick={() => set({ job: null })}>
        Hide
      </Button>
    </div>
  )
}
