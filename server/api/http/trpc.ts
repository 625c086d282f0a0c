import { fetchRequestHandler } from '@trpc/server/adapters/fetch'
import { appRouter } from '../root'
import { reportFault } from '../trpc'
import { route, type Handler } from './route'

export const answerTrpc: Handler = (store, request) =>
  fetchRequestHandler({
    endpoint: '/api/trpc',
    req: request,
    router: appRouter,
    createContext: () => ({ store }),
    // A query with a long input may come as a POST.
    allowMethodOverride: true,
    onError: ({ error, path }) => reportFault(error, path),
  })

/** Each procedure has a rule of its own. */
export const trpcRoute = route(answerTrpc, 'anyone')
