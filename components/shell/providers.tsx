'use client'

import { QueryClient, QueryClientProvider } from '@tanstack/react-query'
import {
  createTRPCClient,
  httpBatchLink,
  httpLink,
  httpSubscriptionLink,
  retryLink,
  splitLink,
  type TRPCClient,
  type TRPCLink,
} from '@trpc/client'
import { useEffect, useState, type ReactNode } from 'react'
import { fetchAsAccount } from '@/components/access/session'
import { TRPCProvider } from '@/components/trpc'
import { PageProjectContext } from '@/components/ui/link'
import type { AppRouter } from '@/server/api/root'
import { inProjectAddress, type PageProject } from '@/server/common/page-address'
import { OPENING_QUERIES } from '../inspector/opening'
import { PageStateProvider } from './page-state'
import { dropSecondClick, writeOnceLink } from './write-once'

const TRPC_PATH = '/api/trpc'

/** These would hold a batch up, or must not wait for one to fill. */
const UNBATCHED = [
  ...OPENING_QUERIES,
  'datasets.credit',
  'runs.seek',
  'runs.locate',
  'runs.version',
  'projects.standing',
]

const REFUSALS: Readonly<Record<number, string>> = { 401: 'UNAUTHORIZED', 403: 'FORBIDDEN' }

/** The server refuses some requests before tRPC sees them, with a plain message. tRPC's client needs its own shape. */
async function inTrpcShape(response: Response): Promise<Response> {
  const { status } = response
  const code = REFUSALS[status]
  if (code === undefined) return response
  const { error } = (await response.clone().json()) as { error?: unknown }
  if (typeof error !== 'string') return response
  return Response.json({ error: { message: error, code: -32600, data: { code } } }, { status })
}

const fetchOrExplain: typeof fetch = (input, init) =>
  fetchAsAccount(input, init).then(inTrpcShape, (error: unknown) => {
    throw init?.signal?.aborted
      ? error
      : new Error('Pleat’s server does not answer. Check that it is still running.')
  })

/** Every request names the page's project, so what another tab shows has no say in it. */
function createClient(project: string | undefined): TRPCClient<AppRouter> {
  const url = inProjectAddress(TRPC_PATH, project)
  const batches = (): TRPCLink<AppRouter> => httpBatchLink({ url, maxURLLength: 8000, fetch: fetchOrExplain })
  return createTRPCClient<AppRouter>({
    links: [
      writeOnceLink,
      splitLink({
        condition: (operation) => operation.type === 'subscription',
        // A stream that the server did not itself refuse is opened again, so a job is followed across a restart.
        true: [
          retryLink({ retry: ({ error }) => !error.data, retryDelayMs: () => 1000 }),
          httpSubscriptionLink({ url }),
        ],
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

interface Props {
  readonly project: PageProject | undefined
  readonly children: ReactNode
}

export function Providers({ project, children }: Props): ReactNode {
  const [queryClient] = useState(() => new QueryClient({ defaultOptions: OPTIONS }))
  const [trpcClient] = useState(() => createClient(project?.id))
  useEffect(() => {
    addEventListener('click', dropSecondClick, { capture: true })
    return () => removeEventListener('click', dropSecondClick, { capture: true })
  }, [])
  return (
    <QueryClientProvider client={queryClient}>
      <TRPCProvider trpcClient={trpcClient} queryClient={queryClient}>
        <PageProjectContext value={project}>
          <PageStateProvider>{children}</PageStateProvider>
        </PageProjectContext>
      </TRPCProvider>
    </QueryClientProvider>
  )
}
