// A very small agent: it reads a log a page at a time, and asks a model about each page.
// Like most agents, it sends its whole history at every call. It knows nothing of Pleat.
//
//   OPENAI_BASE_URL=http://127.0.0.1:8080/v1 node agent.mjs FILE [MODEL]
/* global fetch, console */
import { readFileSync } from 'node:fs'
import process from 'node:process'

const [file, model = 'smol'] = process.argv.slice(2)
const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: key = 'none' } = process.env
if (!file || !baseUrl) throw new Error('Name a file, and set OPENAI_BASE_URL or use `pleat run`.')

const LINES_ON_A_PAGE = 8
const lines = readFileSync(file, 'utf8').trimEnd().split('\n')
const messages = [{ role: 'user', content: `Read ${file} a page at a time, and look for failed requests.` }]

// A capable model would make this tool call itself. A tiny one cannot, so the loop makes it.
function read(page) {
  const id = `call_${page}`
  const call = { id, type: 'function', function: { name: 'read', arguments: JSON.stringify({ page }) } }
  const content = lines.slice((page - 1) * LINES_ON_A_PAGE, page * LINES_ON_A_PAGE).join('\n')
  messages.push({ role: 'assistant', content: '', tool_calls: [call] })
  messages.push({ role: 'tool', tool_call_id: id, content })
}

async function ask(question) {
  messages.push({ role: 'user', content: question })
  const response = await fetch(`${baseUrl}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${key}` },
    body: JSON.stringify({ model, messages, temperature: 0, max_tokens: 1 }),
  })
  if (!response.ok) throw new Error(`The server answered ${response.status}: ${await response.text()}`)
  const [{ message }] = (await response.json()).choices
  messages.push(message)
  return message.content
}

for (let page = 1; page <= Math.ceil(lines.length / LINES_ON_A_PAGE); page++) {
  read(page)
  console.log(`Page ${page}: ${await ask('Did a request fail? Answer yes or no.')}`)
}
