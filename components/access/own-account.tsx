import { useMutation } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { Section } from '@/components/settings/section'
import { Button } from '@/components/ui/button'
import { Dialog } from '@/components/ui/dialog'
import { Field } from '@/components/ui/field'
import { ErrorNotice } from '@/components/ui/states'
import type { Me } from '@/server/access/visitor'
import styles from './access.module.css'
import { Form, NewPassword } from './form'
import { OidcError } from './oidc-errors'
import { askAuth, startOidc } from './session'

export function OwnAccount({ me, provider }: { me: Me; provider: string | undefined }): ReactNode {
  const [password, setPassword] = useState<'changing' | 'changed'>()
  const link = useMutation({ mutationFn: () => startOidc('link-oidc') })
  const change = async (fields: Record<string, string>): Promise<void> => {
    await askAuth('password', fields)
    setPassword('changed')
  }
  const ways = [me.hasPassword && 'a password', me.hasOidc && (provider ?? 'OIDC')]
    .filter(Boolean)
    .join(' or ')
  return (
    <Section
      title="Your account"
      about={`Your work goes under ${me.name}. You sign in as ${me.email}, with ${ways}.`}
      action={
        <div className={styles.row}>
          <span role="status" className="muted">
            {password === 'changed' && 'Password changed.'}
          </span>
          {provider && !me.hasOidc && <Button onClick={() => link.mutate()}>Link {provider}</Button>}
          {me.hasPassword && <Button onClick={() => setPassword('changing')}>Change password</Button>}
        </div>
      }
    >
      <OidcError />
      <ErrorNotice error={link.error} />
      {password === 'changing' && (
        <Dialog title="Change your password" width={380} onClose={() => setPassword(undefined)}>
          <Form verb="Change password" onSubmit={change}>
            <Field label="Current password">
              <input name="current" type="password" required autoComplete="current-password" />
            </Field>
            <NewPassword label="New password" />
            <p className="muted">This signs you out everywhere else.</p>
          </Form>
        </Dialog>
      )}
    </Section>
  )
}
