import { once } from 'node:events'
import { Worker } from 'node:worker_threads'

const REPLY = { choices: [{ index: 0, delta: { content: 'It is 42.' }, finish_reason: 'stop' }] }

const SERVER = `
const { parentPort, workerData } = require('node:worker_threads')
const server = require('node:http').createServer((request, response) =>
  request.resume().on('end', () => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(workerData)))
server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port))`

/** The address of a model server that gives one reply at once. It has a thread, since this one waits for commands. */
export async function instantEndpoint(): Promise<string> {
  const workerData = `data: ${JSON.stringify(REPLY)}\n\ndata: [DONE]\n\n`
  const worker = new Worker(SERVER, { eval: true, workerData, execArgv: [] })
  const [port] = (await once(worker, 'message')) as [number]
  worker.unref()
  return `http://127.0.0.1:${port}/v1`
}
