import { useQueryClient } from '@tanstack/react-query'
import { useTRPC } from '@/components/trpc'

/** Reads again all that the page shows of banks. */
export function useRefresh(): () => Promise<void> {
  const [trpc, queries] = [useTRPC(), useQueryClient()]
  return () => queries.invalidateQueries(trpc.bank.pathFilter())
}
