import { useTabValue } from '@/components/jobs/use-tab-value'

/** The question that this tab last asked and its job, with a space between. It stays in view until it is hidden. */
export const useAskingJob = (): ReturnType<typeof useTabValue> => useTabValue('asking job')
