import { useSearchParams } from 'next/navigation'
import type { ReactNode } from 'react'
import { Notice } from '@/components/ui/states'

const CAUSES = new Map([
  ['not_invited', 'The provider knows you, but you have no account here. Ask an admin for an invitation.'],
  [
    'invitation_unusable',
    'This invitation is for another email address than the provider has for you, or has been used.',
  ],
  [
    'account_not_linked',
    'An account here has your email address. Sign in with its password, then link the provider on the Access page.',
  ],
  ['account_disabled', 'This account is disabled. Ask an owner of this server.'],
  ['account_already_linked_to_different_user', 'That login is linked to another account.'],
  ['email_not_found', 'The provider gave no usable email address for you.'],
  ['access_denied', 'The provider did not let you in, or you cancelled there.'],
])

/** Why a trip to the provider failed. Anyone can write an address, so its own description is never shown. */
export function OidcError(): ReactNode {
  const code = useSearchParams().get('error')
  if (code === null) return null
  const named = /^\w{1,60}$/.test(code) ? ` (${code})` : ''
  return (
    <Notice tone="danger">
      {CAUSES.get(code) ?? `Signing in with the provider failed${named}. Try again.`}
    </Notice>
  )
}
