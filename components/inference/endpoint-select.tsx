import type { ComponentProps, ReactNode } from 'react'

interface Props extends Omit<ComponentProps<'select'>, 'onChange'> {
  readonly endpoints: readonly { readonly id: string; readonly name: string }[] | undefined
  readonly onChange: (id: string) => void
}

/** A choice among saved endpoints. `children` are further options, which come first. */
export function EndpointSelect({ endpoints, onChange, children, ...select }: Props): ReactNode {
  return (
    <select {...select} onChange={({ target }) => onChange(target.value)}>
      {children}
      {endpoints?.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  )
}
