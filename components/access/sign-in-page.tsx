'use client'

import { useSearchParams } from 'next/navigation'
import type { ReactNode } from 'react'
import { useVisitor } from './account'
import { Door } from './door'
import { NoAccounts } from './no-accounts'
import { OidcError } from './oidc-errors'
import { ownAddress } from './session'
import { ProviderButton, SignInForm } from './sign-in-form'

export function SignInPage(): ReactNode {
  const visitor = useVisitor()
  const next = useSearchParams().get('next')
  if (!visitor) return <NoAccounts />
  if (visitor.awaitsFirstAdmin) {
    return (
      <Door title="Pleat has no admin yet">
        <p className="muted">
          Open the link that <code>pleat serve</code> printed when it started. For a new one, run this on the
          server:
        </p>
        <pre>pleat user invite --owner</pre>
      </Door>
    )
  }
  return (
    <Door title="Sign in to Pleat">
      <OidcError />
      <ProviderButton trip={() => ({ next: ownAddress(next) })} />
      <SignInForm onSignedIn={() => location.replace(ownAddress(next))} />
      <p className="muted">No account, or no password? Ask whoever runs this server for a link.</p>
    </Door>
  )
}
