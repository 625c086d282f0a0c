import { fork, type ChildProcess } from 'node:child_process'
import path from 'node:path'
import { packageRoot } from '@/server/system/folders'

/** The server's end of the process in host.ts. It needs no store, so it can start while the server is still loading. */
export class HostProcess {
  readonly child: ChildProcess
  /** Why it has stopped, if it has. */
  fault: string | undefined

  /** With `isForImport`, only the thread that imports starts, until the process is told `widen`. */
  constructor(readonly isForImport = false) {
    this.child = fork(path.join(packageRoot(), 'dist', 'job-host.js'), isForImport ? ['import'] : [], {
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    })
    this.child
      .on('error', ({ message }) => (this.fault = message))
      .on('exit', (code, signal) => (this.fault = signal ?? `status ${code}`))
  }
}
