import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Section } from '@/components/settings/section'
import { useTRPC } from '@/components/trpc'
import { Badge } from '@/components/ui/badge'
import { Dialog } from '@/components/ui/dialog'
import { Menu, MenuItem } from '@/components/ui/menu'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { timeText } from '@/components/ui/time'
import type { Account } from '@/server/access/store/accounts'
import type { Me } from '@/server/access/visitor'
import { counted } from '@/server/common/figures'
import { fullLink, ShownOnce } from './shown-once'
import { Table } from './table'

function Standing({ account: { disabled, owner, roles } }: { account: Account }): ReactNode {
  if (disabled) return <Badge tone="warning">disabled</Badge>
  return owner ? 'Owner' : `In ${counted(Object.keys(roles).length, 'project')}`
}

/** For an owner. */
export function AllAccounts({ me }: { me: Me }): ReactNode {
  const [trpc, queries] = [useTRPC(), useQueryClient()]
  const { data, error } = useQuery(trpc.access.accounts.queryOptions())
  const reset = useMutation(trpc.access.resetLink.mutationOptions())
  const change = useMutation(
    trpc.access.changeAccount.mutationOptions({
      onSuccess: (_, { account }) =>
        account === me.id ? location.reload() : queries.invalidateQueries(trpc.access.pathFilter()),
    }),
  )
  const toggleOwner = ({ id, name, owner }: Account): void => {
    const question = owner
      ? `Should ${name} stop being an owner?`
      : `Make ${name} an owner? Owners read every project, and can take over any account.`
    if (confirm(question)) change.mutate({ account: id, owner: !owner })
  }
  const toggleDisabled = ({ id, name, disabled }: Account): void => {
    if (
      disabled ||
      confirm(`Disable ${name}? Their sessions, tokens and invitations end, and their work stays.`)
    )
      change.mutate({ account: id, disabled: !disabled })
  }
  return (
    <Section
      title="All accounts"
      about="Only owners see this. An owner is an admin of every project, makes new ones, and manages the accounts."
    >
      <ErrorNotice error={error ?? change.error ?? reset.error} />
      {!data && !error && <Loading what="accounts" />}
      {data && (
        <Table columns={['Name', 'Email address', 'Access', 'Signs in with']}>
          {data.map((account) => {
            const { id, name, email, owner, disabled, hasPassword, hasOidc } = account
            return (
              <tr key={id}>
                <th scope="row">{name}</th>
                <td className="muted">{email}</td>
                <td>
                  <Standing account={account} />
                </td>
                <td className="muted">
                  {[hasPassword && 'Password', hasOidc && 'OIDC'].filter(Boolean).join(', ')}
                </td>
                <td className="number">
                  <Menu label="Manage" name={`Manage ${name}`} variant="quiet">
                    {!disabled && (
                      <MenuItem onClick={() => reset.mutate({ account: id })}>
                        Make a link that sets a password
                      </MenuItem>
                    )}
                    <MenuItem onClick={() => toggleOwner(account)}>
                      {owner ? 'Remove as owner' : 'Make an owner'}
                    </MenuItem>
                    <MenuItem onClick={() => toggleDisabled(account)}>
                      {disabled ? 'Enable' : 'Disable'}
                    </MenuItem>
                  </Menu>
                </td>
              </tr>
            )
          })}
        </Table>
      )}
      {reset.data && (
        <Dialog
          title={`A new password for ${data?.find(({ id }) => id === reset.variables.account)?.name}`}
          width={480}
          onClose={reset.reset}
        >
          <ShownOnce label="Link" text={fullLink(reset.data.link)}>
            <p className="muted">
              Whoever opens it gets the account, so send it privately. It works once, until{' '}
              {timeText(reset.data.expiresAt)}.
            </p>
          </ShownOnce>
        </Dialog>
      )}
    </Section>
  )
}
