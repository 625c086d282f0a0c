// The order of the server's folders, as a lint rule. docs/architecture.md has the map.
import path from 'node:path'

const ROOT = path.join(import.meta.dirname, '../..')

/** No I/O, so the browser may import them. So may it each `shared/` folder. */
const PURE = ['common', 'engine', 'charts']
/** One interface each to something outside Pleat. */
const OUTSIDE = ['system', 'redaction', 'formats', 'store', 'inference', 'sandbox']
const FEATURES = [
  'access',
  'runs',
  'grading',
  'teaching',
  'replay',
  'bank',
  'live',
  'compare',
  'usage',
  'questions',
  'evaluation',
  'datasets',
  'report',
  'examples',
  'purge',
]
/** They validate, authorise and call one function of a feature. */
const DOORS = ['jobs', 'api', 'cli']

/** Each imports only those before it. */
const SERVER = [...PURE, ...OUTSIDE, ...FEATURES, ...DOORS]
const ENGINE = ['log', 'cache', 'analysis', 'findings', 'edits', 'strategies', 'simulation', 'live']

const DATABASE = /^@prisma\/|^@libsql\/|^(libsql|pg)$|^server\/store\/generated/

function placeOf(file) {
  const names = file.split('/')
  const [top, folder, part] = names
  const isServer = top === 'server'
  const isShared = isServer && part === 'shared'
  return {
    top,
    folder,
    part,
    isServer,
    isShared,
    isPure: isShared || (isServer && PURE.includes(folder)),
    isFace: names.length === 3,
  }
}

function serverFault(from, to) {
  if (!SERVER.includes(to.folder)) return `Give server/${to.folder} its place in scripts/lint/floor-plan.js.`
  if (
    from.folder === 'engine' &&
    to.folder === 'engine' &&
    ENGINE.indexOf(to.part) > ENGINE.indexOf(from.part)
  )
    return `engine/${from.part} comes before engine/${to.part}, and may not import it.`
  // A feature's schemas and wording are needed by the store and the file format, which come before it.
  if (to.isShared && !PURE.includes(from.folder)) return undefined
  if (SERVER.indexOf(to.folder) > SERVER.indexOf(from.folder))
    return `${from.folder} comes before ${to.folder}, and may not import it.`
  return undefined
}

/** Why `file` may not import `target`, which is a path from the project's root or the name of a package. */
export function faultOf(file, target, isTypeOnly = false) {
  const [from, to] = [placeOf(file), placeOf(target)]
  const inBrowser = from.isPure || from.top === 'components'
  if (DATABASE.test(target) && !/^server\/(\w+\/)?store\//.test(file))
    return 'Only server/store and a feature’s store/ touch the database.'
  if (inBrowser && target.startsWith('node:')) return 'This code also runs in the browser.'
  if (from.isServer && ['app', 'components'].includes(to.top)) return 'The server never imports the pages.'
  if (from.top === 'components' && to.top === 'app') return 'Routes import components, never the reverse.'
  if (from.top === 'components' && from.folder === 'ui') {
    const isKnown = to.isServer ? ['common', 'charts'].includes(to.folder) : to.folder === 'ui'
    if ((to.isServer || to.top === 'components') && !isKnown) return 'components/ui knows nothing of Pleat.'
  }
  if (!to.isServer) return undefined
  if (to.folder === 'engine' && from.folder !== 'engine' && !to.isFace)
    return `Import it from @/server/engine/${to.part}, and list it in that folder’s index.ts.`
  if (inBrowser && !to.isPure && !isTypeOnly)
    return 'The browser may import common, engine, charts and a shared/ folder, and only types from the rest.'
  return from.isServer ? serverFault(from, to) : undefined
}

export const floorPlan = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const file = path.relative(ROOT, context.filename).replaceAll(path.sep, '/')
    const check = ({ source, importKind, exportKind }) => {
      if (typeof source?.value !== 'string') return
      const { value } = source
      const target = value.startsWith('.') ? path.posix.join(file, '..', value) : value.replace(/^@\//, '')
      const message = faultOf(file, target, importKind === 'type' || exportKind === 'type')
      if (message) context.report({ node: source, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    }
  },
}
