'use client'

import { createContext, use, type ReactNode } from 'react'
import type { Me, Visitor } from '@/server/access/visitor'

const VisitorContext = createContext<Visitor | undefined>(undefined)

export function VisitorProvider({
  visitor,
  children,
}: {
  visitor: Visitor | undefined
  children: ReactNode
}): ReactNode {
  return <VisitorContext value={visitor}>{children}</VisitorContext>
}

/** As of the page's loading. Undefined on a server without accounts. */
export const useVisitor = (): Visitor | undefined => use(VisitorContext)

export const useMe = (): Me | undefined => useVisitor()?.me

/** True without accounts too, where the one user may do everything. */
export function useIsOwner(): boolean {
  const visitor = useVisitor()
  return visitor === undefined || visitor.me?.owner === true
}
