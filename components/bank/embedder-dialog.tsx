import { useMutation, useQuery } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { EndpointSelect } from '@/components/inference/endpoint-select'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Dialog } from '@/components/ui/dialog'
import { Field } from '@/components/ui/field'
import { Form } from '@/components/ui/form'
import { ErrorNotice } from '@/components/ui/states'
import type { BankRow } from '@/server/bank/bank-views'
import { useBankParams, type BankAddress } from './params'

export function EmbedderDialog({
  place,
  bank,
  onClose,
}: {
  place: BankAddress
  bank: BankRow
  onClose: () => void
}): ReactNode {
  const trpc = useTRPC()
  const { set } = useBankParams()
  const endpoints = useQuery(trpc.endpoints.list.queryOptions()).data?.filter(
    ({ kind }) => kind !== 'embedded' && kind !== 'anthropic',
  )
  const [draft, setDraft] = useState<Partial<BankRow['embedder']>>(bank.embedder)
  const endpoint = endpoints?.find(({ id }) => id === draft.endpoint)
  const embed = useMutation(
    trpc.bank.embed.mutationOptions({
      onSuccess({ jobId }) {
        set({ job: jobId })
        onClose()
      },
    }),
  )
  const embedder = {
    endpoint: endpoint?.id,
    model: (endpoint && draft.model?.trim()) || undefined,
    instruction: (endpoint && draft.instruction?.trim()) || undefined,
  }
  return (
    <Dialog title="Embedder" width={460} onClose={onClose}>
      <Form onSubmit={() => embed.mutate({ ...place, embedder })}>
        <p className="muted">
          The bank’s vectors are by {bank.embedder.model}. A change embeds every task and item anew, and
          queries use the old vectors until that is done.
        </p>
        <Field label="Embed with">
          <EndpointSelect
            endpoints={endpoints}
            value={endpoint?.id ?? ''}
            onChange={(next) => setDraft({ endpoint: next || undefined })}
          >
            <option value="">all-MiniLM-L6-v2, on this machine</option>
          </EndpointSelect>
        </Field>
        {endpoint && (
          <>
            <Field label="Model">
              <input
                placeholder={endpoint.model}
                value={draft.model ?? ''}
                onChange={({ target }) => setDraft({ ...draft, model: target.value })}
              />
            </Field>
            <Field label="Instruction, for a model that takes one">
              <input
                value={draft.instruction ?? ''}
                onChange={({ target }) => setDraft({ ...draft, instruction: target.value })}
              />
            </Field>
          </>
        )}
        <ErrorNotice error={embed.error} />
        <Button type="submit" variant="primary" disabled={embed.isPending}>
          Embed anew
        </Button>
      </Form>
    </Dialog>
  )
}
