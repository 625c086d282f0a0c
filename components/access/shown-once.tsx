import { useMutation } from '@tanstack/react-query'
import { useRef, type ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { ErrorNotice } from '@/components/ui/states'
import styles from './access.module.css'

/** A link or a token that the server does not keep. */
export function ShownOnce({
  label,
  text,
  children,
}: {
  label: string
  text: string
  children: ReactNode
}): ReactNode {
  const field = useRef<HTMLInputElement>(null)
  const copy = useMutation({
    mutationFn: async () => {
      field.current?.select()
      // A page without TLS has no clipboard.
      if (!isSecureContext) throw new Error('It is selected. Press Ctrl C to copy it.')
      await navigator.clipboard.writeText(text)
    },
  })
  return (
    <div className={styles.form}>
      <div className={styles.secret}>
        <input
          ref={field}
          aria-label={label}
          readOnly
          value={text}
          onFocus={({ target }) => target.select()}
        />
        <Button variant="primary" autoFocus onClick={() => copy.mutate()}>
          {copy.isSuccess ? 'Copied' : 'Copy'}
        </Button>
      </div>
      <ErrorNotice error={copy.error} />
      {children}
    </div>
  )
}

/** A server without a public URL gives a path. */
export const fullLink = (link: string): string => new URL(link, location.origin).href
