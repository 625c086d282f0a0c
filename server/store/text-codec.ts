import { brotliCompressSync, brotliDecompressSync, constants, inflateRawSync } from 'node:zlib'

/** Text.bytes is this byte and then Brotli, or the raw deflate of earlier versions, which cannot begin with it. */
const BROTLI = 0x07

/** Twice as fast as deflate's fastest level, for a few percent more room. */
const PARAMS = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 }

/** Each text's JSON as it is stored. They are views of one buffer, which crosses threads far sooner than many would. */
export function encodeTexts(jsons: Iterable<Buffer>): Uint8Array[] {
  const all = Array.from(jsons, (json) =>
    brotliCompressSync(json, { params: PARAMS, chunkSize: Math.min(64 + json.length, 1 << 16) }),
  )
  const whole = new Uint8Array(all.reduce((sum, { length }) => sum + length + 1, 0))
  let end = 0
  return all.map((bytes) => {
    const start = end
    whole[start] = BROTLI
    whole.set(bytes, start + 1)
    return whole.subarray(start, (end += bytes.length + 1))
  })
}

export const decodeText = (bytes: Uint8Array): Buffer =>
  bytes[0] === BROTLI ? brotliDecompressSync(bytes.subarray(1)) : inflateRawSync(bytes)
