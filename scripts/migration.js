// `npm run migration -- NAME` writes both databases' SQL for the changes to prisma/schema.prisma since the last one.
import fs from 'node:fs'
import path from 'node:path'
import process from 'node:process'
import { ensureClient, orExit, ROOT } from './artefacts.js'
import { diffSchemas } from './schema-diff.js'

const name = process.argv[2] ?? ''
if (!/^[a-z0-9_-]+$/.test(name)) {
  process.stderr.write('Name the migration in lower case, as in: npm run migration -- add_tags\n')
  process.exit(2)
}

await orExit(ensureClient)
const snapshot = path.join(ROOT, 'prisma/migrations/snapshot.prisma')
const schema = fs.readFileSync(path.join(ROOT, 'prisma/schema.prisma'), 'utf8')
const sql = await diffSchemas(fs.existsSync(snapshot) ? fs.readFileSync(snapshot, 'utf8') : '', schema)

const time = new Date().toISOString().replace(/\D/g, '').slice(0, 14)
const folder = path.join(ROOT, 'prisma/migrations', `${time}_${name}`)
fs.mkdirSync(path.join(folder, 'postgres'), { recursive: true })
fs.writeFileSync(path.join(folder, 'migration.sql'), sql.sqlite)
fs.writeFileSync(path.join(folder, 'postgres', 'migration.sql'), sql.postgres)
fs.writeFileSync(snapshot, schema)
process.stdout.write(`Wrote ${path.relative(ROOT, folder)}\n`)
