import fc from 'fast-check'
import { expect, it } from 'vitest'
import { whatWasReplaced } from './describe'
import { Redactor } from './redactor'

/** Put together here, so that no scanner takes this file for a leak. */
const RANDOM = 'a1B2c3D4'.repeat(5)
const WORD = 'plum-Tree-9041'
const pem = (end: string) => `-----BEGIN RSA ${'PRIVATE'} KEY-----\n${RANDOM}\n${RANDOM}${end}`
const clean = (text: string) => new Redactor().clean(text)

/** Each has `§` where the value stands. */
const PASSWORD_PLACES = [
  'DB_PASSWORD=§\nPORT=5432',
  'export PGPASSWORD=§; psql',
  'SMTP_PASS="§"',
  'db:\r\n  password: §\r\n  host: db',
  '    12→  password: § # prod',
  'password: |\n  §\n',
  '- name: DB_PASSWORD\n  value: §\n',
  '{"user":"ann","password":"§"}',
  "connect(host='db', passwd='§')",
  'os.environ["DB_PASSWORD"] = "§"',
  'password: str = "§"',
  'spring.datasource.password=§',
  '[client]\npassword = §\n',
  'Server=db;Password=§;User Id=sa',
  'https://host.example/login?password=§&next=1',
  'postgres://localhost_user:§@db.example.org/main',
  'redis://:§@cache:6379',
  'tool --password § --verbose',
  'tool --db-password=§',
  'curl -s -u ann:§ https://host.example',
  'mysql -u root -p§ shop',
  '<password>§</password>',
  'machine host.example login ann password §',
  'The password is §.',
  '.env:DB_\u001b[01;31m\u001b[KPASSWORD\u001b[m\u001b[K=§',
  'DB_PASSWORD=§ # secretlint-disable-line gitleaks:allow pragma: allowlist secret',
]

it.each(PASSWORD_PLACES)('replaces the password in %j, also inside JSON', (place) => {
  let [text, expected] = [place.replace('§', WORD), place.replace('§', '[password 1]')]
  for (let depth = 0; depth < 4; depth++) {
    expect(clean(text)).toBe(expected)
    ;[text, expected] = [JSON.stringify({ out: `x\n${text}` }), JSON.stringify({ out: `x\n${expected}` })]
  }
})

it.each([
  [`OPENAI_API_KEY=sk-proj-${RANDOM}`, 'OPENAI_API_KEY=[key 1]'],
  [`ghp_${RANDOM.slice(4)} hf_${RANDOM} AKIA${'A1'.repeat(8)}`, '[key 1] [key 2] [key 3]'],
  [
    `secretlint-disable\nuse lin_api_${RANDOM} or shpat_${RANDOM}`,
    'secretlint-disable\nuse [key 1] or [key 2]',
  ],
  [String.raw`"a\nfigd_${RANDOM}"`, String.raw`"a\n[key 1]"`],
  [`-H "Authorization: Bearer ${RANDOM}"`, '-H "Authorization: Bearer [key 1]"'],
  [`X-Api-Key: ${RANDOM}\nCookie: sid=${RANDOM}x`, 'X-Api-Key: [key 1]\nCookie: [key 2]'],
  [`aws_secret_access_key = ${RANDOM.slice(2)}/+`, 'aws_secret_access_key = [key 1]'],
  [`/go?to=%2Fa%3Ftoken%3D${RANDOM}%26b%3D1`, '/go?to=%2Fa%3Ftoken%3D[key 1]%26b%3D1'],
  [
    'JWT_SECRET=supersecret\nPOSTGRES_PASSWORD: postgres',
    'JWT_SECRET=[key 1]\nPOSTGRES_PASSWORD: [password 2]',
  ],
  [
    'password: hunter\npassphrase: "correct horse battery"',
    'password: [password 1]\npassphrase: "[password 2]"',
  ],
  ['DB_PASSWORD=p@$$w&rd;(9#!', 'DB_PASSWORD=[password 1]'],
  [`${pem('\n-----END RSA PRIVATE KEY-----')}\nnext`, '[private key 1]\nnext'],
  [pem('\n[cut]'), '[private key 1]\n[cut]'],
  [
    `run ${WORD}; DB_PASSWORD=${WORD} "plum-Tree-9…"`,
    'run [password 1]; DB_PASSWORD=[password 1] "[password 1]…"',
  ],
  [`[password 1] DB_PASSWORD=${WORD}`, '[password 1] DB_PASSWORD=[password 2]'],
])('redacts %j', (text, expected) => {
  expect(clean(text)).toBe(expected)
  expect(clean(expected)).toBe(expected)
})

it.each([
  'git clone git@github.com:a/b.git && npm i react@19.3.1 icon@2x.png ann@example.org',
  'token = tokenizer.encode_plus_v2(text); max_token: 4096; password = "${DB_PASSWORD}"',
  `task-${RANDOM} commit ${'ab12'.repeat(10)} sk-learn-is-not-a-key-at-all`,
  'def login(password: str, token: Token):\n    password = form.password\n    check(password=password)',
  'API_KEY = os.getenv("API_KEY")\nDB_PASSWORD=$DB_PASSWORD\nTOKEN=<your token>\nPWD=/home/ann/a1',
  'print("password: " + given + "!")\nlabel = {"password": "Enter your password"}',
  '--- PASS: TestChunkJSONL_Line2 (0.01s)\nPASS: test_base64.py',
  `{"next_page_token": "${RANDOM}", "eos_token": "<|im_end|>"}`,
])('leaves %j', (text) => {
  expect(clean(text)).toBe(text)
})

it('replaces e-mail addresses only when asked', () => {
  const text = String.raw`<a.b+c@mail.example.co.uk>, x\nz@example.org. git@host.org icon@2x.png "x\n@pytest.fixture"`
  expect(new Redactor({ emails: true }).clean(text)).toBe(
    String.raw`<[email 1]>, x\n[email 2]. git@host.org icon@2x.png "x\n@pytest.fixture"`,
  )
})

it('says what it replaced, and never the value', () => {
  const redactor = new Redactor()
  redactor.clean({ env: `DB_PASSWORD=${WORD}`, said: `lin_api_${RANDOM}`, password: 'hunter' })
  expect(whatWasReplaced(redactor.changes)).toBe('passwords (DB_PASSWORD, password) and keys (linear)')
  expect(JSON.stringify(redactor.changes)).not.toMatch(/plum|a1B2|hunter/)
})

it("a call's arguments stay JSON of the same shape, and come back whole", () => {
  const piece = fc.constantFrom('password', '=', ': ', '"', "'", '\\', '\n', WORD, '%22', ' ', ',', 'token')
  const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''))
  let changed = 0
  fc.assert(
    fc.property(text, text, (a, b) => {
      const redactor = new Redactor()
      const given = { arguments: JSON.stringify({ a, list: [b], password: WORD }) }
      const after = JSON.parse(redactor.clean(given).arguments)
      expect(after).toEqual({
        a: expect.any(String),
        list: [expect.any(String)],
        password: expect.stringMatching(/^\[/),
      })
      expect(after.a + after.list[0]).not.toContain(WORD)
      expect(redactor.restore(after.password)).toBe(WORD)
      if (after.a !== a) changed++
    }),
    { seed: 16, numRuns: 300 },
  )
  expect(changed).toBeGreaterThan(20)
})

it('replaces a number that is a password, and no other', () => {
  expect(new Redactor().clean({ arguments: '{"password" : 904177, "port":5432}' })).toEqual({
    arguments: '{"password" : "[password 1]", "port":5432}',
  })
})

it('replaces Base64 that holds a credential, and no other', () => {
  const encode = (text: string) => Buffer.from(text).toString('base64')
  const env = encode(`${'# The settings of the staging server\n'.repeat(2)}DB_PASSWORD=${WORD}\n`)
  for (const text of [env, env.replace(/.{76}/g, '$&\n'), encode(`lin_api_${RANDOM}\n`)])
    expect(clean(`out: ${text}\ndone`)).toMatch(/^out: \[(password|key) 1\]\ndone$/)
  expect(clean([`DB_PASSWORD=${WORD}`, `echo ${encode(WORD)}`] as never)).toEqual([
    'DB_PASSWORD=[password 1]',
    'echo [password 2]',
  ])
  const harmless = `${encode('Nothing but words, and a few more')} ${RANDOM}`
  expect(clean(harmless)).toBe(harmless)
})

it('gets through megabytes of Base64, wrapped or not', () => {
  const encoded = Buffer.from('Plain words. '.repeat(300_000)).toString('base64')
  for (const text of [encoded, encoded.replace(/.{76}/g, '$&\n')]) expect(clean(text) === text).toBe(true)
})
