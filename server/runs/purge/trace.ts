import { z } from 'zod'
import { UserError } from '@/server/engine/control'
import { runSchema } from '@/server/engine/run'
import { Secret } from '@/server/engine/secret'
import { openStored } from '@/server/formats/read'
import { isLogIdTaken } from '@/server/store/logs'
import { buildsHolding, runsHolding } from '@/server/store/purge/holders'
import { projectSources, sourcesOfRuns } from '@/server/store/purge/sources'
import type { StoredSource } from '@/server/store/sources'
import type { Store } from '@/server/store/store'

/** What a purge reaches. */
export interface Traces {
  readonly runs: readonly { readonly id: string; readonly name: string }[]
  readonly sourceIds: readonly string[]
  readonly buildIds: readonly string[]
}

/** Refuses a text that Pleat itself writes, such as a role or an id: without it, logs could not be read. */
export async function secretFrom(store: Store, text: string): Promise<Secret> {
  const secret = new Secret(text)
  const format = JSON.stringify(z.toJSONSchema(runSchema), (key, value: unknown) =>
    key === 'description' && typeof value === 'string' ? undefined : value,
  )
  if (secret.isIn(format))
    throw new UserError('That is a word of Pleat’s own format, so it cannot be purged.')
  if (await isLogIdTaken(store, text)) throw new UserError('That is the id of a run. Purge the run itself.')
  return secret
}

/** It sees through gzip, Zstandard and the ASCII of UTF-16. A file that it cannot read to its end counts as a holder. */
async function isInSource(source: StoredSource, secret: Secret): Promise<boolean> {
  if (secret.isIn(source.path)) return true
  const decoder = new TextDecoder()
  let tail = ''
  try {
    for await (const piece of openStored([source])[0]?.bytes() ?? []) {
      const text = tail + decoder.decode(piece, { stream: true }).replaceAll('\0', '')
      if (secret.isIn(text)) return true
      tail = text.slice(-secret.reach)
    }
    return false
  } catch {
    return true
  }
}

/** Reads everything that the project keeps, and changes nothing. */
export async function traceSecret(store: Store, secret: Secret): Promise<Traces> {
  const runs = await runsHolding(store, secret)
  const ids = runs.map(({ id }) => id)
  const sourceIds = new Set(await sourcesOfRuns(store, ids))
  for await (const [id, source] of projectSources(store))
    if (!sourceIds.has(id) && (await isInSource(source, secret))) sourceIds.add(id)
  return { runs, sourceIds: [...sourceIds], buildIds: await buildsHolding(store, secret) }
}
