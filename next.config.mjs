import process from 'node:process'
import { PHASE_DEVELOPMENT_SERVER, PHASE_PRODUCTION_BUILD } from 'next/constants.js'

/** Next copies what serving needs into .next/standalone, so an installation holds no compiler. */
const STANDALONE = {
  output: 'standalone',
  outputFileTracingRoot: import.meta.dirname,
  // Next traces its own server only. Pleat's, which puts the guard first, loads this file as `next start` does, and
  // that needs these files. They are named for one route, since all routes share the copy.
  outputFileTracingIncludes: {
    '/api/health': [
      'node_modules/next/constants.js',
      'node_modules/next/dist/compiled/{webpack/*,@babel/runtime/package.json}',
    ],
  },
  outputFileTracingExcludes: {
    '*': [
      // Image optimization is off.
      'node_modules/{sharp,@img,@next/safe-image-optimization-*}/**',
      // SQLite's binaries are 10 MB each, and npm installs the machine's own beside the package.
      'node_modules/@libsql/{linux,darwin,win32}-*/**',
      // Prisma knows a fragment of SQL by its class, so the web app must share this one with the command line.
      'node_modules/@prisma/client-runtime-utils/**',
    ],
  },
}

/** The overview takes the table's filters. An address of `/` with any of these can only mean the table. */
const TABLE_PARAMS = ['sort', 'desc', 'group', 'columns', 'page', 'deleted']

/** Security headers and the Host check are in server/api/http/guard.ts, in front of every route. */
export default function config(phase) {
  return {
    ...(phase === PHASE_PRODUCTION_BUILD && STANDALONE),
    distDir: phase === PHASE_DEVELOPMENT_SERVER ? '.next-dev' : '.next',
    agentRules: false,
    devIndicators: false,
    poweredByHeader: false,
    // Compression would hold back event streams, and the large replies are stored gzipped.
    // Scripts and styles are compressed in server/api/http/assets.ts.
    compress: false,
    // `npm run typecheck` does this, so that a first start need not.
    typescript: { ignoreBuildErrors: true },
    // The browser asks for the icon whenever the address changes, which every selection does.
    headers: () => [{ source: '/icon.svg', headers: [{ key: 'Cache-Control', value: 'max-age=86400' }] }],
    redirects: () => [
      ...TABLE_PARAMS.map((key) => ({
        source: '/',
        has: [{ type: 'query', key }],
        destination: '/runs',
        permanent: false,
      })),
      { source: '/compactions', destination: '/', permanent: false },
    ],
    images: { unoptimized: true },
    experimental: {
      // A page's code is loaded at its first request, so pages that nobody opens take no memory.
      preloadEntriesOnStart: false,
      turbopackSourceMaps: phase === PHASE_DEVELOPMENT_SERVER,
      // Writing the cache takes time, and a fresh machine builds only once.
      turbopackFileSystemCacheForBuild: !process.env.CI,
    },
  }
}
