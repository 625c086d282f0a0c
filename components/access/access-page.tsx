'use client'

import { useQuery } from '@tanstack/react-query'
import { useQueryState } from 'nuqs'
import { Fragment, type ReactNode } from 'react'
import { Sections } from '@/components/settings/section'
import { useTRPC } from '@/components/trpc'
import { PageBar } from '@/components/ui/pane'
import { ErrorNotice, Loading, Notice } from '@/components/ui/states'
import { useVisitor } from './account'
import { AllAccounts } from './all-accounts'
import { Invitations } from './invitations'
import { Members } from './members'
import { NoAccounts } from './no-accounts'
import { OwnAccount } from './own-account'
import { useRole } from './role'
import { Tokens } from './tokens'

export function AccessPage(): ReactNode {
  const visitor = useVisitor()
  const [named, setNamed] = useQueryState('project')
  const { data, error } = useQuery(useTRPC().projects.list.queryOptions(undefined, { gcTime: 0 }))
  const role = useRole()
  const project = data?.projects.find(({ id }) => id === (named ?? data.current))?.id
  if (!visitor?.me) return <NoAccounts />
  const { me, provider } = visitor
  return (
    <>
      <PageBar title="Access">
        {data && data.projects.length > 0 && (
          <select
            aria-label="Project"
            value={project ?? ''}
            onChange={({ target }) => void setNamed(target.value)}
          >
            {!project && <option value="">Choose a project</option>}
            {data.projects.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        )}
      </PageBar>
      <Sections>
        <ErrorNotice error={error} />
        {!data && !error && <Loading what="projects" />}
        {data?.projects.length === 0 && (
          <Notice>You are in no project. Ask an admin for an invitation.</Notice>
        )}
        {project && role && (
          <Fragment key={project}>
            <Members project={project} me={me} isAdmin={role === 'admin'} />
            {role === 'admin' && <Invitations project={project} />}
            <Tokens project={project} role={role} />
          </Fragment>
        )}
        <OwnAccount me={me} provider={provider} />
        {me.owner && <AllAccounts me={me} />}
      </Sections>
    </>
  )
}
