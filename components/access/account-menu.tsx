import { useMutation } from '@tanstack/react-query'
import dynamic from 'next/dynamic'
import { useEffect, useState, type ReactNode } from 'react'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { Menu, MenuItem, MenuNote } from '@/components/ui/menu'
import { ErrorNotice } from '@/components/ui/states'
import type { Me } from '@/server/access/visitor'
import { useCommands } from '../ui/commands'
import styles from './access.module.css'
import { useRole } from './role'
import { SIGNED_OUT, signOut } from './session'

const SignedOutDialog = dynamic(() => import('./signed-out-dialog'), { loading: () => null })

/** For the top bar. `unsaved` counts the grades that have not reached the server. */
export function AccountMenu({ me, unsaved }: { me: Me; unsaved: number }): ReactNode {
  const role = useRole()
  const [lapse, setLapse] = useState<'asking' | 'dismissed'>()
  const leaving = useMutation({ mutationFn: () => signOut() })
  useEffect(() => {
    const notice = (): void => setLapse((known) => known ?? 'asking')
    window.addEventListener(SIGNED_OUT, notice)
    return () => window.removeEventListener(SIGNED_OUT, notice)
  }, [])
  const leave = (): void => {
    if (
      unsaved === 0 ||
      confirm('Some grades are not saved yet. This browser keeps them until you sign in again. Sign out?')
    )
      leaving.mutate()
  }
  useCommands('You', [{ title: 'Sign out', run: leave }])
  if (lapse) {
    return (
      <>
        <Button onClick={() => setLapse('asking')}>Sign in again</Button>
        {lapse === 'asking' && (
          <SignedOutDialog
            email={me.email}
            onSignedIn={() => setLapse(undefined)}
            onClose={() => setLapse('dismissed')}
          />
        )}
      </>
    )
  }
  return (
    <>
      {' '}
      <Menu
        variant="quiet"
        label={
          <>
            <span className="visually-hidden">Account: </span>
            <span className={`truncate ${styles.name}`}>{me.name}</span>
            {role === 'viewer' && <Badge title="You can read this project, and not change it">viewer</Badge>}
          </>
        }
      >
        <MenuNote>
          <strong className={styles.email}>{me.email}</strong>
          {me.owner
            ? 'Owner of this server'
            : role && `${role === 'admin' ? 'An' : 'A'} ${role} in this project`}
        </MenuNote>
        <hr />
        <MenuItem href="/access">Members, tokens and password</MenuItem>
        <MenuItem onClick={leave}>Sign out</MenuItem>
      </Menu>
      <ErrorNotice error={leaving.error} />
    </>
  )
}
