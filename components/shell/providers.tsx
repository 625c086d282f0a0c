'use client'

import { QueryClient, QueryClientProvider } from '@tanstack/react-query'
import {
  createTRPCClient,
  httpBatchLink,
  httpLink,
  httpSubscriptionLink,
  splitLink,
  type TRPCClient,
  type TRPCLink,
} from '@trpc/client'
import { useRouter } from 'next/navigation'
import { NuqsAdapter } from 'nuqs/adapters/next/app'
import { useCallback, useState, type ReactNode } from 'react'
import { fetchAsAccount } from '@/components/access/session'
import { OPENING_QUERIES } from '@/components/run/opening'
import { TRPCProvider } from '@/components/trpc'
import type { AppRouter } from '@/server/api/root'
import { beforeWrite } from './address'

const url = '/api/trpc'

/** These would hold a batch up, or must not wait for one to fill. */
const UNBATCHED = [...OPENING_QUERIES, 'datasets.credit', 'runs.seek']

const fetchOrExplain: typeof fetch = (input, init) =>
  fetchAsAccount(input, init).catch((error: unknown) => {
    throw init?.signal?.aborted
      ? error
      : new Error('Pleat’s server does not answer. Check that it is still running.')
  })

const batches = (): TRPCLink<AppRouter> => httpBatchLink({ url, maxURLLength: 8000, fetch: fetchOrExplain })

function createClient(): TRPCClient<AppRouter> {
  return createTRPCClient<AppRouter>({
    links: [
      splitLink({
        condition: (operation) => operation.type === 'subscription',
        true: httpSubscriptionLink({ url }),
        false: splitLink({
          condition: ({ path }) => UNBATCHED.includes(path),
          true: httpLink({ url, fetch: fetchOrExplain }),
          // A batch is as slow as its slowest call, and a reader is waiting for these texts.
          false: splitLink({
            condition: ({ path }) => path === 'runs.contents',
            true: batches(),
            false: batches(),
          }),
        }),
      }),
    ],
  })
}

/** The server is usually on this machine, so it is worth asking even when the browser is offline. */
const OPTIONS = {
  queries: { retry: false, refetchOnWindowFocus: false, networkMode: 'always' },
  mutations: { networkMode: 'always' },
} as const

export function Providers({ children }: { children: ReactNode }): ReactNode {
  const [queryClient] = useState(() => new QueryClient({ defaultOptions: OPTIONS }))
  const [trpcClient] = useState(createClient)
  const router = useRouter()
  const onWrite = useCallback(
    (search: URLSearchParams) => {
      beforeWrite(router)
      return search
    },
    [router],
  )
  return (
    <QueryClientProvider client={queryClient}>
      <TRPCProvider trpcClient={trpcClient} queryClient={queryClient}>
        <NuqsAdapter processUrlSearchParams={onWrite}>{children}</NuqsAdapter>
      </TRPCProvider>
    </QueryClientProvider>
  )
}
