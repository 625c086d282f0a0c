import { trpcRoute } from '@/server/api/http/trpc'

// For `npm run dev`, which reloads what Next serves. A build is answered by server/api/http/procedures.ts.
export const GET = trpcRoute
export const POST = trpcRoute
