// Talks to the server at OPENAI_BASE_URL, and has its history summarised now and then: agent.ts SESSIONS CALLS
import { Chats } from '../support/chats'
import { CALLS_PER_SUMMARY, MODEL } from './corpus'

const [sessions = 0, calls = 0] = process.argv.slice(2).map(Number)
const chats = new Chats()
const said = (characters: number): object => ({ role: 'user', content: chats.text(characters) })

for (let session = 0; session < sessions; session++) {
  const messages = [{ role: 'system', content: 'You are a careful engineer.' }, said(300)]
  for (let call = 1; call <= calls; call++) {
    const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify({ model: MODEL, messages }),
    })
    const { choices } = (await response.json()) as { choices: [{ message: object }] }
    messages.push(choices[0].message, said(1600))
    if (call % CALLS_PER_SUMMARY === 0) messages.splice(2, messages.length - 4, said(1000))
  }
}
