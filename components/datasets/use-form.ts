import { useQuery, type UseQueryResult } from '@tanstack/react-query'
import { useTRPC, type Outputs } from '@/components/trpc'

export type Form = Outputs['datasets']['form']

/** The methods, outputs and fields that this Pleat has. */
export const useForm = (): UseQueryResult<Form, { message: string }> =>
  useQuery(useTRPC().datasets.form.queryOptions(undefined, { staleTime: Infinity }))

export const titleIn = (
  known: readonly { name: string; title: string }[] | undefined,
  name: string,
): string => known?.find((each) => each.name === name)?.title ?? name
