import type { RequestListener } from 'node:http'
import { provideAccounts } from '@/server/access/served'
import { checkSecret, type AccessSettings } from '@/server/access/settings'
import { hasAccounts } from '@/server/store/people'
import { provideStore } from '@/server/store/served'
import type { Store } from '@/server/store/store'
import { withPageProject } from './page-project'
import { withParts } from './parts'
import { sendFailure } from './route'

export interface FrontServer {
  readonly hasSignIn: boolean
  /** Puts what Pleat answers by itself in front of the web app. */
  readonly around: (webApp: RequestListener) => RequestListener
}

const appFor = (sender: Store, webApp: RequestListener): RequestListener =>
  withParts(sender, withPageProject(sender, webApp))

const ACCOUNTS_APPEARED =
  'This database now has accounts. Start Pleat again, and it will ask for a sign-in.\n'

/** Another process can add accounts. Their work must not stay open to whoever reaches a server that began without. */
function untilAccounts(store: Store, app: RequestListener): RequestListener {
  return (request, response) => {
    if (request.url?.startsWith('/_next/static/')) return app(request, response)
    void hasAccounts(store).then(
      (has) =>
        has
          ? response.writeHead(503, { 'Content-Type': 'text/plain' }).end(ACCOUNTS_APPEARED)
          : app(request, response),
      (error: unknown) => sendFailure(response, error),
    )
  }
}

/**
 * Hands the web app its store, and turns accounts on if the settings ask for them or the database has any. A start
 * without its usual flags, behind a proxy that is still there, must not open a team's work to everybody.
 */
export async function openFront(
  store: Store,
  origin: string,
  settings: AccessSettings,
): Promise<FrontServer> {
  if (!settings.accounts && !(await hasAccounts(store))) {
    provideAccounts(undefined)
    provideStore(store)
    return { hasSignIn: false, around: (webApp) => untilAccounts(store, appFor(store, webApp)) }
  }
  checkSecret()
  const [{ Accounts }, { withSignIn }] = await Promise.all([
    import('@/server/access/accounts'),
    import('./gate'),
  ])
  const accounts = new Accounts(store, origin, settings)
  provideAccounts(accounts)
  provideStore(accounts.stranger)
  return { hasSignIn: true, around: (webApp) => withSignIn(accounts, (sender) => appFor(sender, webApp)) }
}
