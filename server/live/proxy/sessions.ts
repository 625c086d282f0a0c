import { LRUCache } from 'lru-cache'
import { LiveSession, type LiveSetup, type RequestSignature } from '@/server/engine/live'
import { newId } from '@/server/store/store'
import type { LiveTerms } from '../record/live-facts'
import type { Capture } from '../record/proxy'
import type { SessionQuery, StoredSession } from '../record/recorder'
import { closeTools } from './memory-tools'

/** A session that is let go of is read from the store when it goes on. */
const HELD = { max: 256, ttl: 30 * 60 * 1000 }

export interface ProxiedSession {
  readonly arm: LiveTerms['arm']
  readonly engine: LiveSession
}

export interface SessionSources {
  readonly setup: LiveSetup
  readonly holdout: number
  readonly lookUp: (query: SessionQuery) => Promise<StoredSession | undefined>
}

/** The sessions that the proxy is serving. Each is drawn into an arm once, and stays in it. */
export class ProxiedSessions {
  readonly #named = this.#cache()
  /** By the key of its run, if it was read from the store. */
  readonly #unnamed = this.#cache()
  readonly #loading = new Map<string, Promise<ProxiedSession>>()

  constructor(private readonly sources: SessionSources) {}

  /** Requests that come together share one reading of the store. */
  async named(id: string): Promise<ProxiedSession> {
    const known = this.#named.get(id) ?? this.#loading.get(id)
    if (known) return known
    const loading = this.sources.lookUp({ session: id }).then((stored) => this.#start(stored, false))
    this.#loading.set(id, loading)
    const session = await loading.finally(() => this.#loading.delete(id))
    this.#named.set(id, session)
    return session
  }

  /** The session that a request with no id continues. What its history does not show, the recorder's threading may. */
  async continuedBy(signature: RequestSignature, request: Capture): Promise<ProxiedSession> {
    let best: { key: string; length: number } | undefined
    for (const [key, { engine }] of this.#unnamed.entries()) {
      const length = engine.find(signature)?.length ?? 0
      if (length > (best?.length ?? 0)) best = { key, length }
    }
    const known = best && this.#unnamed.get(best.key)
    if (known) return known

    const mayGoOn = this.sources.holdout > 0 || signature.messages.some(({ role }) => role === 'assistant')
    // An agent's every summary leads here. A session for each would hold all the earlier turns again.
    const held = new Map(this.#unnamed.entries())
    const stored = mayGoOn ? await this.sources.lookUp({ request, held: [...held.keys()] }) : undefined
    const key = stored?.key ?? newId()
    const session = this.#unnamed.get(key) ?? held.get(key) ?? this.#start(stored, true)
    this.#unnamed.set(key, session)
    return session
  }

  close(): void {
    this.#named.clear()
    this.#unnamed.clear()
  }

  #start(stored: StoredSession | undefined, mayHoldStrangers: boolean): ProxiedSession {
    const { setup, holdout } = this.sources
    const drawn = Math.random() < holdout ? 'holdout' : 'strategy'
    return {
      arm: holdout > 0 ? (stored?.arm ?? drawn) : 'strategy',
      engine: new LiveSession({ ...setup, turns: stored?.turns, mayHoldStrangers, onClosed: closeTools }),
    }
  }

  #cache(): LRUCache<string, ProxiedSession> {
    const dispose = ({ engine }: ProxiedSession): void => engine.close()
    return new LRUCache({ ...HELD, ttlAutopurge: true, updateAgeOnGet: true, dispose })
  }
}
