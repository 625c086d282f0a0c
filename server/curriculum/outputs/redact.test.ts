import { expect, it } from 'vitest'
import { redactText } from './redact'
import { calls, result, says, sft, user } from './testing/examples'
import { written } from './testing/written'

/** Put together here, so that no scanner takes this file for a leak. */
const RANDOM = 'a1B2c3D4'.repeat(5)
const pem = (end: string) => `-----BEGIN RSA ${'PRIVATE'} KEY-----\n${RANDOM}\n${RANDOM}${end}`

it.each([
  [`export OPENAI_API_KEY=sk-proj-${RANDOM}`, 'export OPENAI_API_KEY=[key 1]'],
  [`ghp_${RANDOM} hf_${RANDOM} AKIA${'A1'.repeat(8)}`, '[key 1] [key 2] [key 3]'],
  [`-H "Authorization: Bearer ${RANDOM}"`, '-H "Authorization: Bearer [key 1]"'],
  [`aws_secret_access_key = ${RANDOM}/+`, 'aws_secret_access_key = [key 1]'],
  [
    String.raw`{"out": "x\nann@example.org\n{\"token\": \"${RANDOM}\"}"}`,
    String.raw`{"out": "x\n[email 2]\n{\"token\": \"[key 1]\"}"}`,
  ],
  ['password: "hunter-two"', 'password: "[password 1]"'],
  ['postgres://app:s3cret@db.example.org/main', 'postgres://app:[password 1]@db.example.org/main'],
  [`${pem('\n-----END RSA PRIVATE KEY-----')}\nnext`, '[private key 1]\nnext'],
  [pem('\n[cut]'), '[private key 1]\n[cut]'],
  [
    '<a.b+c@mail.example.co.uk>, z@example.org. a.b+c@mail.example.co.uk',
    '<[email 1]>, [email 2]. [email 1]',
  ],
])('redacts %s', (text, clean) => {
  expect(redactText(text)).toBe(clean)
})

it.each([
  'git clone git@github.com:a/b.git && npm i react@19.3.1 icon@2x.png',
  String.raw`+@pytest.mark.skip "x\n@pytest.fixture"`,
  'token = tokenizer.encode_plus_v2(text); max_token: 4096; password = "${DB_PASSWORD}"',
  `task-${RANDOM} commit ${'ab12'.repeat(10)} sk-learn-is-not-a-key-at-all`,
])('leaves %s', (text) => {
  expect(redactText(text)).toBe(text)
})

it('covers every field, keeps arguments JSON, and reports each change without its value', async () => {
  const messages = [
    user('Write to ann@example.org.'),
    calls(
      String.raw`mail { "to":["ann@example.org"], "body": "Hi\nbob\u0040example.org", "api_key": "${RANDOM}", "n": 1.0 }`,
    ),
    result(`sent with sk-${RANDOM}`),
    says('Sent.', 'To ann@example.org.'),
  ]
  const example = sft('mail', messages)
  const authored = { ...example, source: { ...example.source, author: 'eve@example.org' } }
  const { lines, bytes, report } = await written({ format: 'swe-mem', redact: true }, [[authored, 'train']])
  expect(lines('train.jsonl')[0].messages[1].tool_calls[0].function.arguments).toBe(
    String.raw`{ "to":["[email 1]"], "body": "Hi\n[email 2]", "api_key": "[key 3]", "n": 1.0 }`,
  )
  expect(report.redactions).toEqual({ email: 5, key: 2 })
  expect(lines('redactions.jsonl')).toContainEqual({
    ...{ example: 'mail', field: 'messages.2.content', kind: 'key', characters: 43, replacement: '[key 4]' },
  })
  for (const file of bytes.values()) expect(file.toString()).not.toMatch(/example\.org|a1B2/)
  expect(messages[0]!.content).toContain('ann@')
})
