'use client'

import { useQuery } from '@tanstack/react-query'
import { useParams, usePathname, useSearchParams } from 'next/navigation'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { covers, type Role } from '@/server/engine/roles'
import { useMe } from './account'

/** In the page's project. It is asked for only if the person's roles differ from one project to another. */
export function useRole(): Role | undefined {
  const me = useMe()
  const { id } = useParams<{ id?: string }>()
  const project = useSearchParams().get('project') ?? undefined
  const page = usePathname()
  const roles = new Set(Object.values(me?.roles ?? {}))
  const known = roles.size <= 1 ? [...roles][0] : project === undefined ? undefined : me?.roles[project]
  const enabled = roles.size > 1 && known === undefined
  const { data } = useQuery(
    useTRPC().access.role.queryOptions({ id, page }, { enabled, gcTime: 0, staleTime: Infinity }),
  )
  return me ? (known ?? data ?? undefined) : 'admin'
}

/** For hiding a control. The server checks for itself. */
export const useMay = (role: Role): boolean => covers(useRole(), role)

/** Shows its children to those who have the role, and to the others `otherwise` or nothing. */
export function Needs({
  role,
  otherwise,
  children,
}: {
  role: Role
  otherwise?: ReactNode
  children: ReactNode
}): ReactNode {
  return useMay(role) ? children : otherwise
}
