import { useQuery, useQueryClient } from '@tanstack/react-query'
import { use, useEffect, useRef, type ReactNode } from 'react'
import { useRole } from '@/components/access/role'
import { useTRPC } from '@/components/trpc'
import { Anchor, PageProjectContext } from '@/components/ui/link'
import { Notice } from '@/components/ui/states'

const ASK_MS = 2000

/**
 * Says when the page has gone out of date as a whole: the server does not answer, or the person's access to the
 * project has changed. Once the server answers again, all that the page shows is loaded again.
 */
export function Connection(): ReactNode {
  const project = use(PageProjectContext)
  const role = useRole()
  const queries = useQueryClient()
  const { data, error } = useQuery(
    useTRPC().projects.standing.queryOptions(undefined, {
      enabled: project !== undefined,
      refetchInterval: ASK_MS,
      refetchOnWindowFocus: true,
    }),
  )
  const isCutOff = error !== null
  const wasCutOff = useRef(false)
  useEffect(() => {
    if (wasCutOff.current && !isCutOff) void queries.invalidateQueries()
    wasCutOff.current = isCutOff
  }, [isCutOff, queries])

  const code = error?.data?.code
  if (code === 'UNAUTHORIZED')
    return <Notice tone="danger">You are signed out, so this page is not kept up to date.</Notice>
  if (code === 'FORBIDDEN')
    return (
      <Notice tone="danger">
        You no longer have access to the project {project?.name}. Ask an admin for an invitation.
      </Notice>
    )
  if (error)
    return (
      <Notice tone="danger">{error.message} This page is not up to date, and will catch up by itself.</Notice>
    )
  if (!data || data.role === role) return null
  return (
    <Notice tone="warning">
      Your role in this project is now {data.role}. <Anchor href="">Load the page again</Anchor>
    </Notice>
  )
}
