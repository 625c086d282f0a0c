import { useStored } from '@/components/ui/use-stored'

/** The page of the table that this browser showed last. */
interface Listed {
  readonly href: string
  readonly runs: readonly { readonly id: string; readonly href: string }[]
}

export const useListed = (): ReturnType<typeof useStored<Listed>> => useStored<Listed>('listed runs')
