'use client'

import { useQuery, useQueryClient } from '@tanstack/react-query'
import Link from 'next/link'
import { useQueryState } from 'nuqs'
import { useEffect, type ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Empty, ErrorNotice, Loading } from '@/components/ui/states'
import { ProjectRuns } from './project-runs'

const YEAR_SECONDS = 365 * 24 * 60 * 60

/** Shows the project in the URL, or else the one that this browser chose last. The other pages follow it. */
export function RunsPage(): ReactNode {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const [named, setNamed] = useQueryState('project')
  const { data, error } = useQuery(trpc.projects.list.queryOptions(undefined, { gcTime: 0 }))
  const project = data?.projects.find(({ id }) => id === (named ?? data.current))

  useEffect(() => {
    if (!data || !project) return
    document.cookie = `pleat-project=${project.id}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`
    if (data.current !== project.id)
      queryClient.setQueryData(trpc.projects.list.queryKey(), { ...data, current: project.id })
    if (named === null && data.projects.length > 1) void setNamed(project.id)
  }, [data, project, named, setNamed, queryClient, trpc])

  if (data && project) return <ProjectRuns key={project.id} project={project} projects={data.projects} />
  if (error) return <ErrorNotice error={error} />
  if (!data) return <Loading what="runs" />
  if (data.projects.length === 0)
    return <Empty title="You are in no project">Ask an admin for an invitation.</Empty>
  return (
    <Empty title="There is no such project">
      <p>
        This link may be for another installation of Pleat, or for a project that you are not a member of.
      </p>
      <Link href="/">Show your runs</Link>
    </Empty>
  )
}
