import { counted } from '@/server/common/figures'
import { teachingOrderSchema } from '@/server/teaching/model/order'
import { defineJob } from '../kind'

export const teachJob = defineJob({
  queue: 'model',
  input: teachingOrderSchema,
  async run(order, context) {
    const { teachInJob } = await import('@/server/teaching/model/teach')
    return teachInJob(order, context)
  },
  failure: ({ proposals, failed }) =>
    failed > 0
      ? `${counted(failed, 'request')} gave no valid answer, and ${counted(proposals.length, 'proposal')} ${proposals.length === 1 ? 'was' : 'were'} made. Retry asks again about the rest.`
      : undefined,
})
