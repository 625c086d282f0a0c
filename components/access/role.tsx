'use client'

import { useQuery } from '@tanstack/react-query'
import { useParams, usePathname, useSearchParams } from 'next/navigation'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Notice } from '@/components/ui/states'
import { covers, onlyFor, type Role } from '@/server/engine/roles'
import { useMe } from './account'

/** In the page's project. It is asked for only if the person's roles differ from one project to another. */
export function useRole(): Role | undefined {
  const me = useMe()
  const { id } = useParams<{ id?: string }>()
  const project = useSearchParams().get('project')
  const page = usePathname()
  const roles = new Set(Object.values(me?.roles ?? {}))
  const known = roles.size <= 1 ? [...roles][0] : project === null ? undefined : me?.roles[project]
  const enabled = roles.size > 1 && known === undefined
  const { data } = useQuery(
    useTRPC().access.role.queryOptions({ id, page }, { enabled, gcTime: 0, staleTime: Infinity }),
  )
  return me ? (known ?? data ?? undefined) : 'admin'
}

/** For hiding a control. The server checks for itself. */
export const useMay = (role: Role): boolean => covers(useRole(), role)

interface Props {
  readonly role: Role
  /** Ends the sentence "Only an admin can …", which those without the role see in the children's place. */
  readonly to?: string
  readonly otherwise?: ReactNode
  readonly children?: ReactNode
}

/** Shows its children to those who have the role. */
export function Needs({ role, to, otherwise, children }: Props): ReactNode {
  const held = useRole()
  if (covers(held, role)) return children
  return (
    <>
      {to && held && <Notice>{`${onlyFor(role, to)} You are a ${held} in this project.`}</Notice>}
      {otherwise}
    </>
  )
}
