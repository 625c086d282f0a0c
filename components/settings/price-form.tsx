'use client'

import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Field, FieldRow } from '@/components/ui/field'
import { Form } from '@/components/ui/form'
import { ErrorNotice } from '@/components/ui/states'
import type { PriceEntry } from '@/server/engine/list-prices'

export const RATES = [
  ['input', 'Input'],
  ['cacheRead', 'Cache read'],
  ['cacheWrite', 'Cache write'],
  ['longCacheWrite', '1-hour write'],
  ['output', 'Output'],
] as const

/** The date of a price that has always held. */
export const ALWAYS = '1970-01-01'

interface Props {
  readonly start: Partial<PriceEntry>
  readonly onSaved: (job: { jobId: string }) => void
}

export function PriceForm({ start, onSaved }: Props): ReactNode {
  const save = useMutation(useTRPC().prices.save.mutationOptions({ onSuccess: onSaved }))
  const submit = (form: FormData): void => {
    const rate = (name: string, otherwise = 0): number => Number(form.get(name) || otherwise)
    const input = rate('input')
    const cacheWrite = rate('cacheWrite', input)
    save.mutate({
      model: String(form.get('model')),
      since: String(form.get('since') || ALWAYS),
      input,
      output: rate('output'),
      cacheRead: rate('cacheRead', input),
      cacheWrite,
      longCacheWrite: rate('longCacheWrite', cacheWrite),
    })
  }
  return (
    <Form onSubmit={submit}>
      <FieldRow>
        <Field label="Model, as the log spells it">
          <input
            name="model"
            required
            spellCheck={false}
            placeholder="* for any model with no price"
            defaultValue={start.model}
          />
        </Field>
        <Field label="From (blank for all dates)">
          <input name="since" type="date" defaultValue={start.since === ALWAYS ? '' : start.since} />
        </Field>
      </FieldRow>
      <FieldRow>
        {RATES.map(([name, label]) => (
          <Field key={name} label={label}>
            <input
              name={name}
              type="number"
              min={0}
              step="any"
              required={name === 'input' || name === 'output'}
              defaultValue={start[name]}
            />
          </Field>
        ))}
      </FieldRow>
      <p className="muted">
        In US dollars for a million tokens. Cached tokens with no price are billed as input.
      </p>
      <ErrorNotice error={save.error} />
      <Button type="submit" variant="primary" disabled={save.isPending}>
        Save price
      </Button>
    </Form>
  )
}
