'use client'

import { skipToken, useQuery } from '@tanstack/react-query'
import { useState, useSyncExternalStore, type ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Field } from '@/components/ui/field'
import { Loading } from '@/components/ui/states'
import type { InvitationView } from '@/server/access/invitation-view'
import { useVisitor } from './account'
import { Door } from './door'
import { EarlierWork } from './earlier-work'
import { Form, NewPassword, ROLE_MEANINGS } from './form'
import { NoAccounts } from './no-accounts'
import { OidcError } from './oidc-errors'
import { askAuth, signOut } from './session'
import { ProviderButton, SignInForm } from './sign-in-form'

/** The link's secret waits here while the browser is at the provider, or signs out. */
const KEPT = 'pleat invitation'

function onHashChange(listener: () => void): () => void {
  window.addEventListener('hashchange', listener)
  return () => window.removeEventListener('hashchange', listener)
}

const useSecret = (): string | undefined =>
  useSyncExternalStore(
    onHashChange,
    () => location.hash.slice(1) || (sessionStorage.getItem(KEPT) ?? ''),
    () => undefined,
  )

async function enter(route: string, body: object): Promise<void> {
  const { project } = await askAuth<{ project?: string }>(route, body)
  sessionStorage.removeItem(KEPT)
  location.replace(project === undefined ? '/' : `/?project=${project}`)
}

interface Props {
  readonly secret: string
  readonly view: InvitationView
}

function NewAccount({ secret, view: { kind, email, name, authors } }: Props): ReactNode {
  return (
    <Form
      verb={kind === 'setup' ? 'Create the first admin' : 'Create account'}
      onSubmit={(fields, form) => enter('join', { ...fields, secret, authors: form.getAll('authors') })}
    >
      <Field label="Name, for your grades and edits">
        <input
          name="name"
          required
          maxLength={80}
          autoFocus
          autoComplete="name"
          defaultValue={name}
          readOnly={name !== undefined}
        />
      </Field>
      <Field label="Email address">
        <input
          name="email"
          type="email"
          required
          autoComplete="username"
          defaultValue={email}
          readOnly={email !== undefined}
        />
      </Field>
      <NewPassword />
      <EarlierWork authors={authors} />
    </Form>
  )
}

function Invited({ secret, view }: Props): ReactNode {
  const me = useVisitor()?.me
  const [hasAccount, setHasAccount] = useState(false)
  const { role = 'viewer', project, email } = view
  const keep = (): void => sessionStorage.setItem(KEPT, secret)
  const accept = (): Promise<void> => enter('accept', { secret })
  return (
    <Door title={role === 'owner' ? 'Join Pleat as an owner' : `Join the project ${project}`}>
      <p className="muted">
        {role === 'owner'
          ? 'An owner is an admin of every project, and manages the accounts.'
          : `You are invited as ${role === 'admin' ? 'an' : 'a'} ${role}, who ${ROLE_MEANINGS[role].replace('also ', '')}.`}
      </p>
      <OidcError />
      {me ? (
        <>
          <Form verb={`Join as ${me.name}`} onSubmit={accept} />
          <Button
            variant="quiet"
            onClick={() => {
              keep()
              void signOut('/join?other')
            }}
          >
            Use another account
          </Button>
        </>
      ) : (
        <>
          <ProviderButton
            trip={() => {
              keep()
              return { secret, next: '/join' }
            }}
          />
          {hasAccount ? (
            <SignInForm email={email} onSignedIn={accept} />
          ) : (
            <NewAccount secret={secret} view={view} />
          )}
          <Button variant="quiet" onClick={() => setHasAccount(!hasAccount)}>
            {hasAccount ? 'I need a new account' : 'I have an account already'}
          </Button>
        </>
      )}
    </Door>
  )
}

/** Where every link leads: that to the first admin, an invitation, and one that sets a password. */
export function JoinPage(): ReactNode {
  const visitor = useVisitor()
  const secret = useSecret()
  const { data: view, error } = useQuery({
    queryKey: ['invitation', secret],
    queryFn: visitor && secret ? () => askAuth<InvitationView>('invitation', { secret }) : skipToken,
  })
  if (!visitor) return <NoAccounts />
  if (error || secret === '') {
    return (
      <Door title="This link does not work">
        <p role="alert" className="muted">
          {error?.message ?? 'Its end is missing. Copy all of it, with what follows the #.'}
        </p>
        <a href="/sign-in">Sign in</a>
      </Door>
    )
  }
  if (!view || !secret) return <Loading what="the invitation" />
  if (view.kind === 'join') return <Invited key={secret} secret={secret} view={view} />
  if (view.kind === 'setup') {
    return (
      <Door title="Make the first admin">
        <p className="muted">
          This account owns the server. It is an admin of every project, and invites everyone else.
        </p>
        <NewAccount key={secret} secret={secret} view={view} />
      </Door>
    )
  }
  return (
    <Door title="Set a new password">
      <Form verb="Set password and sign in" onSubmit={({ password }) => enter('reset', { secret, password })}>
        <Field label="Email address">
          <input type="email" readOnly autoComplete="username" value={view.email} />
        </Field>
        <NewPassword label="New password" />
      </Form>
      <p className="muted">This signs the account out everywhere else.</p>
    </Door>
  )
}
