import type { Accounts } from './accounts'

// As with the store, the web app's bundles get the one that `pleat serve` made, so they hold no auth library.
const shared = globalThis as { pleatAccounts?: Accounts | undefined }

export function provideAccounts(accounts: Accounts | undefined): void {
  shared.pleatAccounts = accounts
}

/** Undefined on a server without sign-in. */
export const servedAccounts = (): Accounts | undefined => shared.pleatAccounts
