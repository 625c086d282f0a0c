import { existsSync } from 'node:fs'
import { get, type RequestListener, type Server } from 'node:http'
import { createRequire } from 'node:module'
import path from 'node:path'
import type Next from 'next'
import { withAssets } from '@/server/api/http/assets'
import { withProcedures } from '@/server/api/http/procedures'
import { UserError } from '@/server/common/control'
import { packageRoot } from '@/server/system/folders'

/** Next's standalone output: the built pages, with the part of Next that serves them. */
const builtFolder = (): string => path.join(packageRoot(), 'dist', 'web')

export const webAppIsBuilt = (): boolean => existsSync(path.join(builtFolder(), '.next', 'BUILD_ID'))

export interface WebAppOptions {
  readonly httpServer: Server
  readonly hostname: string
  readonly port: number
  readonly dev: boolean
}

export async function loadWebApp(options: WebAppOptions): Promise<RequestListener> {
  const { dev } = options
  if (!dev && !webAppIsBuilt()) throw new UserError('The web app is not built. Run `npm run build`.')
  const dir = dev ? packageRoot() : builtFolder()
  Object.assign(process.env, { NEXT_TELEMETRY_DISABLED: '1', NODE_ENV: dev ? 'development' : 'production' })
  const next: typeof Next = createRequire(path.join(dir, 'package.json'))('next')
  const app = next({ ...options, dir })
  await app.prepare()
  const handle = app.getRequestHandler()
  const listener: RequestListener = (request, response) => void handle(request, response)
  return dev ? listener : withAssets(path.join(dir, '.next', 'static'), withProcedures(listener))
}

/** Next loads what all pages share at the first request for one, which takes a quarter of a second. */
export function warmUp(address: string): void {
  get(`${address}/runs`, { agent: false }, (response) => response.resume()).on('error', () => undefined)
}
