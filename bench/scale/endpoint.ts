import { json } from 'node:stream/consumers'
import { randomLcg } from 'd3-random'
import { listen } from '@/server/api/http/server'
import { hashText } from '@/server/common/hash'

const DIMENSIONS = 384

/** No two are the same, as with a real model. The proxy tells conversations apart by them. */
let replies = 0

interface JsonSchema {
  readonly type?: string
  readonly const?: unknown
  readonly enum?: readonly unknown[]
  readonly anyOf?: readonly JsonSchema[]
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly items?: JsonSchema
  readonly maximum?: number
  readonly minLength?: number
}

interface ModelRequest {
  readonly input?: readonly string[]
  readonly stream?: boolean
  readonly response_format?: { readonly json_schema: { readonly schema: JsonSchema } }
}

/** The first value that a schema allows. A number is the highest, which makes a step the latest. */
function valueFor(schema: JsonSchema): unknown {
  const { type, anyOf, properties = {}, items = {}, maximum = 1, minLength = 0 } = schema
  if ('const' in schema || schema.enum) return schema.const ?? schema.enum?.[0]
  if (anyOf?.[0]) return valueFor(anyOf[0])
  if (type === 'array') return [valueFor(items)]
  if (type === 'string')
    return 'Some files were read, and the work can go on from there. '.repeat(1 + minLength / 50)
  if (type === 'object')
    return Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, valueFor(each)]))
  return type === 'boolean' ? true : maximum
}

function vectorOf(text: string): number[] {
  const random = randomLcg(parseInt(hashText(text).slice(0, 7), 16))
  return Array.from({ length: DIMENSIONS }, () => Math.round(2000 * random() - 1000) / 1000)
}

function answerTo({ input, stream, response_format }: ModelRequest): [type: string, body: string] {
  if (input)
    return [
      'application/json',
      JSON.stringify({ data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) }),
    ]
  const content = response_format
    ? JSON.stringify(valueFor(response_format.json_schema.schema))
    : `It is ${++replies}.`
  const choice = {
    index: 0,
    [stream ? 'delta' : 'message']: { role: 'assistant', content },
    finish_reason: 'stop',
  }
  const body = JSON.stringify({ choices: [choice] })
  return stream ? ['text/event-stream', `data: ${body}\n\ndata: [DONE]\n\n`] : ['application/json', body]
}

/** The address of a server that answers chats and embeds texts at once, so that only Pleat's own work is measured. */
export async function instantEndpoint(): Promise<string> {
  const { server, port } = await listen(0, async (request, response) => {
    if (request.method !== 'POST' || !/\/(completions|embeddings)$/.test(request.url ?? ''))
      return void response.writeHead(404).end()
    const [type, body] = answerTo((await json(request)) as ModelRequest)
    response.writeHead(200, { 'Content-Type': type }).end(body)
  })
  server.unref()
  return `http://127.0.0.1:${port}/v1`
}
