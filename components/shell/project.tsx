'use client'

import { useQuery } from '@tanstack/react-query'
import { usePathname } from 'next/navigation'
import { use, useEffect, useState, type ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { PageProjectContext } from '@/components/ui/link'
import { Empty, Loading } from '@/components/ui/states'
import { must } from '@/server/common/control'
import { isEntrance, subjectOf, type PageProject } from '@/server/common/page-address'
import type { Project } from '@/server/store/projects'
import { usePageQuery } from './page-state'

export const useProject = (): PageProject => must(use(PageProjectContext), 'The page’s project')

/** Those that the person may open, oldest first. */
export function useProjects(): readonly Project[] {
  const own = use(PageProjectContext)
  return useQuery(useTRPC().projects.list.queryOptions()).data?.projects ?? (own ? [own] : [])
}

/** True once a link has led to an address, or to a thing, of another project than the page was loaded in. */
function useHasLeft(project: PageProject | undefined): boolean {
  const search = usePageQuery()
  const subject = subjectOf(usePathname(), search)
  const [first] = useState(subject)
  const { data } = useQuery(
    useTRPC().projects.list.queryOptions({ id: subject }, { enabled: ![first, undefined].includes(subject) }),
  )
  const named = search.get('project')
  return project !== undefined && [named, data?.current].some((id) => id && id !== project.id)
}

/**
 * Shows a page only in the project that it was loaded in. Another project is a new load, so nothing that was fetched
 * or typed in one can be used in the other.
 */
export function InProject({ children }: { children: ReactNode }): ReactNode {
  const project = use(PageProjectContext)
  const pathname = usePathname()
  const isNamed = usePageQuery().has('project')
  const hasLeft = useHasLeft(project)
  useEffect(() => {
    if (hasLeft) location.reload()
  }, [hasLeft])

  if (hasLeft) return <Loading what="the project" />
  if (project || isEntrance(pathname) || pathname === '/access') return children
  if (!isNamed) return <Empty title="You are in no project">Ask an admin for an invitation.</Empty>
  return (
    <Empty title="There is no such project">
      <p>
        This link may be for another installation of Pleat, or for a project that you are not a member of.
      </p>
      <form action="/runs">
        <Button type="submit">Show your runs</Button>
      </form>
    </Empty>
  )
}
