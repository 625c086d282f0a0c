import { isUserError } from '@/server/common/control'
import { Digester } from '@/server/redaction/digests'
import { base64Forms } from '@/server/redaction/shared/base64'
import { reachOf, Secret } from '@/server/redaction/shared/secret'
import { derivedSecret } from '../secrets'
import type { Store, Transaction } from '../store'

/** In place of a project's id, for a secret that no project may hold, nor one that is made later. */
export const EVERY_PROJECT = '*'

/** Undefined if this process has no key, as on PostgreSQL without PLEAT_SECRET. */
function digester(): Digester | undefined {
  try {
    return new Digester(derivedSecret('purged secrets'))
  } catch (error) {
    if (isUserError(error)) return undefined
    throw error
  }
}

export const canRemember = (): boolean => digester() !== undefined

/** Keeps the digests of a secret and of its Base64, so that it is taken out of whatever is stored from here on. */
export async function rememberSecret(db: Transaction, projectId: string, text: string): Promise<void> {
  const keyed = digester()
  if (!keyed) return
  const plain = text.replaceAll('\r\n', '\n')
  for (const form of [plain, ...base64Forms(plain)]) {
    const create = { ...keyed.digestOf(form), projectId, keyId: keyed.keyId }
    const where = { projectId_digest: { projectId, digest: create.digest } }
    await db.purgedSecret.upsert({ where, create, update: {} })
  }
}

/** Whether some were purged under another key, and so would not be known if they came again. */
export async function hasForgottenSecrets({ db }: Store): Promise<boolean> {
  const rows = await db.purgedSecret.findMany({ select: { keyId: true }, distinct: ['keyId'] })
  return rows.some(({ keyId }) => keyId !== digester()?.keyId)
}

/** The secrets that were purged from a project. Their texts are known only from where they turn up. */
export class PurgedSecrets {
  /** No spelling is longer, so a search in pieces needs this much overlap. */
  readonly reach: number

  constructor(private readonly search: ReturnType<Digester['searchFor']>) {
    this.reach = reachOf(search.longest)
  }

  isIn(text: string): boolean {
    return this.search.find(text).size > 0
  }

  /** Those in the texts or keys of a JSON value. */
  foundIn(value: unknown): Secret[] {
    const found = new Set<string>()
    const visit = (field: unknown): void => {
      if (typeof field === 'string') for (const text of this.search.find(field)) found.add(text)
      else if (Array.isArray(field)) field.forEach(visit)
      else if (typeof field === 'object' && field !== null) Object.entries(field).forEach(visit)
    }
    visit(value)
    return [...found].sort((a, b) => b.length - a.length).map((text) => new Secret(text))
  }

  /** A JSON value without them. The same object if it is clean. */
  removeFrom<T>(value: T): T {
    return this.foundIn(value).reduce((clean, secret) => secret.scrub(clean), value)
  }
}

/** Undefined if there is none, which is the usual case. */
export async function purgedSecrets({ db, projectId }: Store): Promise<PurgedSecrets | undefined> {
  const rows = await db.purgedSecret.findMany({ where: { projectId: { in: [projectId, EVERY_PROJECT] } } })
  const keyed = rows.length > 0 ? digester() : undefined
  const digests = rows.filter(({ keyId }) => keyId === keyed?.keyId)
  return keyed && digests.length > 0 ? new PurgedSecrets(keyed.searchFor(digests)) : undefined
}

/** A JSON value as the project may store it. */
export const storable = async <T>(store: Store, value: T): Promise<T> =>
  (await purgedSecrets(store))?.removeFrom(value) ?? value
