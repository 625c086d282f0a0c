import { queryBank } from '@/server/api/v1/operations/bank'

export const POST = queryBank.route
