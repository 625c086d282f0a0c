import { downloadBank, importBank } from '@/server/api/v1/operations/bank'

export const GET = downloadBank.route
export const POST = importBank.route
