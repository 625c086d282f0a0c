import { useMutation } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import type { ZodType } from 'zod'
import { Button } from '@/components/ui/button'
import { Dialog } from '@/components/ui/dialog'
import { Field } from '@/components/ui/field'
import { Form } from '@/components/ui/form'
import { ErrorNotice } from '@/components/ui/states'

interface Props {
  readonly title: string
  readonly label: string
  readonly verb: string
  readonly schema: ZodType<string>
  readonly initial?: string
  readonly suggestions?: readonly string[]
  /** The dialog closes once it settles, or shows why it failed. */
  readonly onSubmit: (name: string) => unknown
  readonly onClose: () => void
  readonly children?: ReactNode
}

/** Asks for one name. */
export function NameDialog({
  title,
  label,
  verb,
  schema,
  initial = '',
  suggestions = [],
  onSubmit,
  onClose,
  children,
}: Props): ReactNode {
  const [name, setName] = useState(initial)
  const { mutate, error, isPending } = useMutation({
    mutationFn: async () => {
      const parsed = schema.safeParse(name)
      if (!parsed.success) throw new Error(parsed.error.issues[0]?.message)
      await onSubmit(parsed.data)
    },
    onSuccess: onClose,
  })
  return (
    <Dialog title={title} width={420} onClose={onClose}>
      <Form onSubmit={() => mutate()}>
        <Field label={label}>
          <input
            value={name}
            onFocus={({ target }) => target.select()}
            list="suggested-names"
            onChange={({ target }) => setName(target.value)}
          />
        </Field>
        <datalist id="suggested-names">
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
        {children}
        <ErrorNotice error={error} />
        <Button type="submit" variant="primary" disabled={isPending}>
          {verb}
        </Button>
      </Form>
    </Dialog>
  )
}
