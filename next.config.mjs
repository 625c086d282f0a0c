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
    serverExternalPackages: ['@libsql/client', '@prisma/adapter-libsql', 'gpt-tokenizer', 'tokenizers'],
  }
}
