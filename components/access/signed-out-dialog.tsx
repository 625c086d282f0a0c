import { useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Dialog } from '@/components/ui/dialog'
import styles from './access.module.css'
import { ProviderButton, SignInForm } from './sign-in-form'

interface Props {
  readonly email: string
  readonly onSignedIn: () => void
  readonly onClose: () => void
}

/** Signs in again without leaving the page, so that nothing which is being typed is lost. */
export default function SignedOutDialog({ email, onSignedIn, onClose }: Props): ReactNode {
  const queries = useQueryClient()
  const resume = (signedIn: string): void => {
    if (signedIn !== email) return location.reload()
    onSignedIn()
    void queries.invalidateQueries()
  }
  return (
    <Dialog title="You are signed out" width={380} onClose={onClose}>
      <div className={styles.form}>
        <p className="muted">Sign in to go on. Grades that are not saved yet are kept, and will be sent.</p>
        <ProviderButton trip={() => ({ next: location.pathname + location.search })} />
        <SignInForm email={email} onSignedIn={resume} />
      </div>
    </Dialog>
  )
}
