import { listBanks } from '@/server/api/v1/operations/bank'

export const GET = listBanks.route
