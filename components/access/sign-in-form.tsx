import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Field } from '@/components/ui/field'
import { ErrorNotice } from '@/components/ui/states'
import styles from './access.module.css'
import { useVisitor } from './account'
import { Form } from './form'
import { signIn, startOidc } from './session'

/** Nothing without a provider. `trip` is asked for the route's input when the button is pressed. */
export function ProviderButton({ trip }: { trip: () => { next: string; secret?: string } }): ReactNode {
  const provider = useVisitor()?.provider
  const { mutate, error, isPending } = useMutation({ mutationFn: () => startOidc('oidc', trip()) })
  if (provider === undefined) return null
  return (
    <div className={styles.form}>
      <Button disabled={isPending} onClick={() => mutate()}>
        Continue with {provider}
      </Button>
      <ErrorNotice error={error} />
      <p className={styles.or}>or</p>
    </div>
  )
}

export function SignInForm({
  email,
  onSignedIn,
}: {
  email?: string | undefined
  onSignedIn: (email: string) => unknown
}): ReactNode {
  const submit = async (fields: Record<string, string>): Promise<void> => {
    await signIn(fields)
    await onSignedIn(fields.email?.trim().toLowerCase() ?? '')
  }
  return (
    <Form verb="Sign in" onSubmit={submit}>
      <Field label="Email address">
        <input
          name="email"
          type="email"
          required
          autoFocus={!email}
          autoComplete="username"
          defaultValue={email}
        />
      </Field>
      <Field label="Password">
        <input
          name="password"
          type="password"
          required
          autoFocus={Boolean(email)}
          autoComplete="current-password"
        />
      </Field>
    </Form>
  )
}
