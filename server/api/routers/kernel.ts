import { z } from 'zod'
import { Consoles } from '@/server/replay/kernel/consoles'
import { kernelStateAt } from '@/server/replay/kernel/state'
import { loadLog } from '@/server/store/log-contents'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, idSchema, router } from '../trpc'

const consoles = new Consoles()
const consoleKey = byId.extend({ session: idSchema, cell: z.int().nonnegative() })

export const kernelRouter = router({
  at: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ call: z.int32().nonnegative() }))
    .query(async ({ ctx, input }) => kernelStateAt(await loadLog(ctx.store, input.id), input.call)),

  run: allow('teacher')
    .input(consoleKey.extend({ lane: z.string(), source: z.string().max(100_000) }))
    .mutation(({ ctx, input }) => consoles.run(ctx.store, input)),

  close: allow('teacher')
    .input(consoleKey)
    .mutation(({ input }) => consoles.close(input)),
})
