import { planOptimum } from '@/server/engine/simulation/optimum-plan'

addEventListener('message', ({ data }: MessageEvent<Parameters<typeof planOptimum>>) =>
  postMessage(planOptimum(...data)),
)
