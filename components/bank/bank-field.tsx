import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Amount, type FieldProps } from '@/components/replay/order-fields'
import { useTRPC } from '@/components/trpc'
import { Field } from '@/components/ui/field'

/** For a replay's form. Nothing while the project has no lessons. */
export function BankFields({
  choices,
  change,
  project,
}: FieldProps & { project: string | undefined }): ReactNode {
  const banks = useQuery(useTRPC().bank.list.queryOptions({ project })).data?.filter(({ items }) => items > 0)
  if (!banks?.length) return null
  return (
    <>
      <Field label="Lessons from">
        <select
          value={choices.bank ?? ''}
          onChange={({ target }) => change({ bank: target.value || undefined })}
        >
          <option value="">No bank</option>
          {banks.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      {choices.bank !== undefined && (
        <Amount
          label="Past tasks"
          max={50}
          placeholder="1"
          value={choices.recall}
          onChange={(recall) => change({ recall })}
        />
      )}
    </>
  )
}
