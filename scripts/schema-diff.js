import fs from 'node:fs'
import { URL } from 'node:url'
import { PrismaLibSql } from '@prisma/adapter-libsql'
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils'
import * as wasm from '@prisma/schema-engine-wasm/schema_engine_bg'
import { postgresMigration, postgresSchema } from './postgres-schema.js'

const binary = new URL('schema_engine_bg.wasm', import.meta.resolve('@prisma/schema-engine-wasm'))
const { instance } = await globalThis.WebAssembly.instantiate(fs.readFileSync(binary), {
  './schema_engine_bg.js': wasm,
})
wasm.__wbg_set_wasm(instance.exports)
instance.exports.__wbindgen_start?.()

const side = (schema) =>
  schema ? { tag: 'schemaDatamodel', files: [{ path: 'schema.prisma', content: schema }] } : { tag: 'empty' }

async function diff(driver, from, to) {
  const adapter = bindMigrationAwareSqlAdapterFactory(driver)
  const engine = await wasm.SchemaEngine.new({ datamodels: [['schema.prisma', to]] }, () => {}, adapter)
  const filters = { externalTables: [], externalEnums: [] }
  const { stdout } = await engine.diff({
    from: side(from),
    to: side(to),
    script: true,
    exitCode: null,
    filters,
  })
  return stdout
}

/** The engine greets a server before it compares two schemas, and needs no answer. */
function absentPostgres() {
  const names = { provider: 'postgres', adapterName: 'absent' }
  const connect = async () => ({
    ...names,
    queryRaw: async () => ({ columnNames: [], columnTypes: [], rows: [] }),
    executeRaw: async () => 0,
    executeScript: async () => {},
    startTransaction: () => Promise.reject(new Error('There is no server.')),
    dispose: async () => {},
  })
  return { ...names, connect, connectToShadowDb: connect }
}

/** Each database's SQL from one version of prisma/schema.prisma to another. The engine needs no download. */
export async function diffSchemas(from, to) {
  return {
    sqlite: await diff(new PrismaLibSql({ url: ':memory:' }), from, to),
    postgres: postgresMigration(await diff(absentPostgres(), postgresSchema(from), postgresSchema(to))),
  }
}
