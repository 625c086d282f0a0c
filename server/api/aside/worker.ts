import { callTRPCProcedure, getTRPCErrorFromUnknown } from '@trpc/server'
import { must } from '@/server/common/control'
import { openStore } from '@/server/store/open'
import { allowSideReads } from '@/server/store/sqlite-side-reads'
import type { Store } from '@/server/store/store'
import { failureResponse } from '../http/route'
import { messageFor, reportFault } from '../trpc'
import type {
  AsideSender,
  DownloadTask,
  OperationAnswer,
  OperationTask,
  ProcedureAnswer,
  ProcedureTask,
} from './served'

allowSideReads()

let opening: Promise<Store> | undefined

async function storeOf(sender: AsideSender): Promise<Store> {
  opening ??= openStore(sender.location).catch((error: unknown) => {
    opening = undefined
    throw error
  })
  return { ...(await opening), ...sender }
}

export async function load(sender: AsideSender): Promise<void> {
  await Promise.all([import('../root'), storeOf(sender)])
}

export async function procedure({ sender, path, input }: ProcedureTask): Promise<ProcedureAnswer> {
  const { appRouter } = await import('../root')
  try {
    const data: unknown = await callTRPCProcedure({
      router: appRouter,
      path,
      ctx: { store: await storeOf(sender) },
      getRawInput: async () => input,
      type: 'query',
      allowMethodOverride: true,
      signal: undefined,
      batchIndex: 0,
    })
    return { data }
  } catch (thrown) {
    const error = getTRPCErrorFromUnknown(thrown)
    reportFault(error, path)
    return { failure: { code: error.code, message: messageFor(error) } }
  }
}

async function answerOf(responding: Promise<Response>): Promise<OperationAnswer> {
  const response = await responding.catch(failureResponse)
  return { status: response.status, headers: [...response.headers], body: await response.arrayBuffer() }
}

export async function operation({
  sender,
  name,
  url,
  body,
  params,
}: OperationTask): Promise<OperationAnswer> {
  const { OPERATIONS } = await import('../v1/registry')
  const { method, handle } = must(OPERATIONS.find((each) => each.name === name))
  return answerOf(storeOf(sender).then((store) => handle(store, new Request(url, { method, body }), params)))
}

export async function download({ sender, ...order }: DownloadTask): Promise<OperationAnswer> {
  const { downloadOf } = await import('@/server/report/download')
  return answerOf(storeOf(sender).then(async (store) => new Response(await downloadOf(store, order))))
}
