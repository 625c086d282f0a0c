import { readFile } from 'node:fs/promises'
import type { RequestListener } from 'node:http'
import path from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, constants, gzip } from 'node:zlib'

/** No segment starts with a dot, so a match stays inside the folder. Next escapes the brackets of `[id]`. */
const ASSET_PATH = /^\/_next\/static((?:\/(?!\.)(?:[\w.-]|%5B|%5D)+)+\.(js|css))(?:\?|$)/

/** Brotli's highest levels take seconds for the editor's script, and the first visitor would wait. */
const ENCODERS = {
  br: (bytes: Buffer) =>
    promisify(brotliCompress)(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } }),
  gzip: (bytes: Buffer) => promisify(gzip)(bytes),
}

/**
 * Answers for the scripts and styles in a build's `static` folder, compressed, and passes on all else.
 * Their names change with their content, so each is compressed once and the browser keeps it for good.
 */
export function withAssets(folder: string, next: RequestListener): RequestListener {
  const bodies = new Map<string, Promise<Buffer>>()
  return (request, response) => {
    const [, name, extension] = ASSET_PATH.exec(request.url ?? '') ?? []
    const accepted = request.headers['accept-encoding']?.split(/\s*,\s*/)
    const encoding = (['br', 'gzip'] as const).find((each) => accepted?.includes(each))
    if (name === undefined || !encoding || request.method !== 'GET') return next(request, response)

    const file = path.join(folder, decodeURIComponent(name))
    const key = `${encoding} ${file}`
    const body = bodies.get(key) ?? readFile(file).then(ENCODERS[encoding])
    bodies.set(key, body)
    body.then(
      (bytes) =>
        response
          .writeHead(200, {
            'Cache-Control': 'public, max-age=31536000, immutable',
            'Content-Encoding': encoding,
            'Content-Length': bytes.length,
            'Content-Type': `text/${extension === 'js' ? 'javascript' : 'css'}; charset=utf-8`,
            Vary: 'Accept-Encoding',
          })
          .end(bytes),
      () => {
        bodies.delete(key)
        next(request, response)
      },
    )
  }
}
