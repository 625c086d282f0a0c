import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Section } from '@/components/settings/section'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Menu, MenuItem } from '@/components/ui/menu'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { ROLES, type MemberRole } from '@/server/access/shared/roles'
import type { Member } from '@/server/access/store/members'
import type { Me } from '@/server/access/visitor'
import { sentenceCase } from '@/server/engine/analysis'
import { ROLE_MEANINGS } from './form'
import { Table } from './table'

const ABOUT = `A viewer ${ROLE_MEANINGS.viewer}. A teacher ${ROLE_MEANINGS.teacher}. An admin ${ROLE_MEANINGS.admin}.`

export function Members({ project, me, isAdmin }: { project: string; me: Me; isAdmin: boolean }): ReactNode {
  const [trpc, queries] = [useTRPC(), useQueryClient()]
  const { data, error } = useQuery(trpc.access.members.queryOptions({ project }))
  const accounts = useQuery(trpc.access.accounts.queryOptions(undefined, { enabled: me.owner })).data ?? []
  const set = useMutation(
    trpc.access.setRole.mutationOptions({
      onSuccess: (_, { account }) =>
        account === me.id ? location.reload() : queries.invalidateQueries(trpc.access.pathFilter()),
    }),
  )
  const change = ({ id, name }: Member, role: MemberRole | null): void => {
    const question =
      role === null
        ? `Remove ${name} from this project? Their tokens for it stop working, and their work stays.`
        : id === me.id && 'Give up your own role as an admin? Only another admin can give it back.'
    if (!question || confirm(question)) set.mutate({ project, account: id, role })
  }
  const others = accounts.filter(({ id, disabled }) => !disabled && !data?.some((member) => member.id === id))
  const adder = data && others.length > 0 && (
    <Menu label="Add an account as a viewer">
      {others.map(({ id, name, email }) => (
        <MenuItem key={id} onClick={() => set.mutate({ project, account: id, role: 'viewer' })}>
          {name} <span className="muted truncate">{email}</span>
        </MenuItem>
      ))}
    </Menu>
  )
  return (
    <Section title="Members" about={ABOUT} action={adder}>
      <ErrorNotice error={error ?? set.error} />
      {!data && !error && <Loading what="members" />}
      {data && (
        <Table columns={['Name', 'Email address', 'Role']}>
          {data.map((member) => {
            const { id, name, email, role } = member
            const canChange = isAdmin && role !== 'owner'
            return (
              <tr key={id}>
                <th scope="row">
                  {name} {id === me.id && <span className="muted">(you)</span>}
                </th>
                <td className="muted">{email}</td>
                <td>
                  {canChange ? (
                    <Menu label={sentenceCase(role)} name={`Role of ${name}: ${role}`}>
                      {ROLES.map((each) => (
                        <MenuItem
                          key={each}
                          checked={each === role}
                          onClick={() => each !== role && change(member, each)}
                        >
                          <span className="spacer">{sentenceCase(each)}</span>
                        </MenuItem>
                      ))}
                    </Menu>
                  ) : (
                    sentenceCase(role)
                  )}
                </td>
                <td className="number">
                  {canChange && (
                    <Button variant="quiet" onClick={() => change(member, null)}>
                      Remove
                    </Button>
                  )}
                </td>
              </tr>
            )
          })}
        </Table>
      )}
    </Section>
  )
}
