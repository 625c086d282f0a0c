import { sum } from 'd3-array'
import { must, UserError } from '@/server/common/control'
import { cosine } from '@/server/common/vectors'
import { embedderFor, type Embedder, type EmbedderChoice } from '@/server/inference/embedding/embedder'
import type { Meter } from '@/server/replay/meter'
import type { Store } from '@/server/store/store'
import { writableBank } from './store/banks'
import { EMBEDDER } from './store/columns'
import {
  addSpace,
  getSpace,
  setProbe,
  switchSpace,
  unembedded,
  writeVectors,
  type Space,
} from './store/spaces'

const PROBE = 'Find the order that shipped late, and refund it.'
/** Two runs of one model differ by rounding or quantisation, and two models by far more. */
export const SAME_MODEL = 0.98
const TEXTS_AT_ONCE = 64

export const choiceOf = ({ id, embedder }: Pick<Space, 'id' | 'embedder'>): EmbedderChoice =>
  EMBEDDER.read(embedder, id)

export interface EmbedOptions {
  readonly signal?: AbortSignal | undefined
  /** Counts what a server's embeddings cost, and throws `Stop` if a limit leaves no room for them. */
  readonly meter?: Meter | undefined
}

function embed(
  embedder: Embedder,
  texts: readonly string[],
  { signal, meter }: EmbedOptions,
): Promise<Float32Array[]> {
  const { endpoint, model } = embedder.setting
  if (!meter || endpoint === undefined) return embedder.embed(texts, signal)
  const most = { promptTokens: sum(texts, (text) => Buffer.byteLength(text)), completionTokens: 0 }
  return meter.admit(model, most, async () => {
    const vectors = await embedder.embed(texts, signal)
    const { estimateTokens } = await import('@/server/common/tokens')
    await meter.charge(`embed/${crypto.randomUUID()}`, model, {
      promptTokens: sum(texts, (text) => estimateTokens(text)),
    })
    return vectors
  })
}

/**
 * Vectors that may be compared with those of a space. A server may answer to one name with another model tomorrow,
 * so a fixed sentence goes with every request, and must come back as it first did.
 */
export async function embedIn(
  store: Store,
  space: Space,
  texts: readonly string[],
  asking: EmbedOptions = {},
): Promise<Float32Array[]> {
  const embedder = await embedderFor(store, choiceOf(space))
  const [probe, ...vectors] = await embed(embedder, [PROBE, ...texts], asking)
  if (!space.probe) await setProbe(store, space.id, must(probe))
  if (cosine(must(probe), must(space.probe ?? (await getSpace(store, space.id)).probe)) < SAME_MODEL) {
    throw new UserError(
      `The embedder ${embedder.setting.model} no longer gives the vectors that this bank holds, so another model answers to its name. Set the bank's embedder again to embed it anew.`,
    )
  }
  return vectors
}

export interface CatchingUp extends EmbedOptions {
  /** Vectors of this space's model that need not be worked out, by their texts. */
  readonly known?: ReadonlyMap<string, Float32Array> | undefined
  readonly onProgress?: ((progress: { done: number; total: number }) => void) | undefined
}

/**
 * Embeds the texts that were written since a space was last brought up to date. Texts are stored first and embedded
 * after, so an embedder that is down loses nothing. Any number of processes may do this at once.
 */
export async function catchUp(
  store: Store,
  spaceId: string,
  { signal, meter, known, onProgress }: CatchingUp = {},
): Promise<Space> {
  for (;;) {
    signal?.throwIfAborted()
    const space = await getSpace(store, spaceId)
    onProgress?.({ done: space.embedded, total: space.serial })
    if (space.embedded >= space.serial) return space
    const batch = await unembedded(store, space, TEXTS_AT_ONCE)
    const texts = [...new Set(batch.map(({ text }) => text))].filter((text) => !known?.has(text))
    const vectors = texts.length > 0 ? await embedIn(store, space, texts, { signal, meter }) : []
    const vectorOf = (text: string): Float32Array => must(known?.get(text) ?? vectors[texts.indexOf(text)])
    const upTo = batch.length < TEXTS_AT_ONCE ? space.serial : must(batch.at(-1)).serial
    await writeVectors(
      store,
      space,
      upTo,
      batch.map((each) => ({ ...each, vector: vectorOf(each.text) })),
    )
  }
}

/**
 * Embeds a whole bank anew beside its old vectors, which answer queries until the new ones are complete. With no
 * choice, it only embeds what has no vector. `id` must stay the same when it is run again.
 */
export async function embedBank(
  store: Store,
  {
    id,
    bank: key,
    embedder,
  }: { id: string; bank?: string | undefined; embedder?: EmbedderChoice | undefined },
  options: CatchingUp,
): Promise<{ bank: string; texts: number }> {
  const bank = await writableBank(store, key)
  if (!embedder) return { bank: bank.id, texts: (await catchUp(store, bank.spaceId, options)).embedded }
  await addSpace(store, bank.id, id, JSON.stringify((await embedderFor(store, embedder)).setting))
  // So that an empty bank, too, refuses an embedder that does not work.
  await embedIn(store, await getSpace(store, id), [], options)
  await catchUp(store, id, options)
  await switchSpace(store, bank.id, id)
  return { bank: bank.id, texts: (await catchUp(store, id, options)).embedded }
}
