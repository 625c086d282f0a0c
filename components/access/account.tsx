'use client'

import { createContext, use, type ReactNode } from 'react'
import type { Role } from '@/server/engine/roles'

/** Who is signed in, as of the page's loading. */
export interface Me {
  readonly name: string
  readonly email: string
  readonly owner: boolean
  /** By project. */
  readonly roles: Readonly<Record<string, Role>>
}

const MeContext = createContext<Me | undefined>(undefined)

export function MeProvider({ me, children }: { me: Me | undefined; children: ReactNode }): ReactNode {
  return <MeContext value={me}>{children}</MeContext>
}

/** Undefined on a server without accounts. */
export const useMe = (): Me | undefined => use(MeContext)
