/** Test files share a worker and its modules, which saves loading them for each. This undoes what the last one set. */
import { vi } from 'vitest'

vi.unstubAllEnvs().unstubAllGlobals().restoreAllMocks().useRealTimers()
for (const name of ['pleatStore', 'pleatAccounts', 'pleatGates']) Reflect.deleteProperty(globalThis, name)
