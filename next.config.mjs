import process from 'node:process'
import { PHASE_DEVELOPMENT_SERVER } from 'next/constants.js'

/** Security headers and the Host check are in server/api/http/guard.ts, in front of every route. */
export default function config(phase) {
  return {
    distDir: phase === PHASE_DEVELOPMENT_SERVER ? '.next-dev' : '.next',
    agentRules: false,
    devIndicators: false,
    poweredByHeader: false,
    // Compression would hold back event streams, and the large replies are stored gzipped.
    // Scripts and styles are compressed in server/api/http/assets.ts.
    compress: false,
    // `npm run typecheck` does this, so that a first start need not.
    typescript: { ignoreBuildErrors: true },
    outputFileTracingRoot: import.meta.dirname,
    // scripts/web-runtime.js does the tracing, once for all routes.
    outputFileTracingExcludes: { 'next-server': ['**/*'] },
    webpack: (webpack) => ({
      ...webpack,
      plugins: webpack.plugins.filter((plugin) => plugin?.constructor.name !== 'TraceEntryPointsPlugin'),
      // Writing the cache takes time, and a fresh machine builds only once.
      cache: process.env.CI ? false : webpack.cache,
    }),
    turbopack: {},
    // The browser asks for the icon whenever the address changes, which every selection does. Its link holds a hash.
    headers: () => [{ source: '/icon.svg', headers: [{ key: 'Cache-Control', value: 'max-age=31536000' }] }],
    images: { unoptimized: true },
    // A page's code is loaded at its first request, so pages that nobody opens take no memory.
    experimental: { preloadEntriesOnStart: false },
    serverExternalPackages: [
      'libsql',
      'pg',
      'graphile-worker',
      '@prisma/adapter-pg',
      '@libsql/client',
      '@prisma/adapter-libsql',
      'gpt-tokenizer',
      'tokenizers',
    ],
  }
}
