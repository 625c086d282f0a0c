import { closeSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs'
import path from 'node:path'
import { connect, copyInto } from '../sqlite'
import { newId } from '../store'

function flush(file: string, flags: string): void {
  const descriptor = openSync(file, flags)
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

/** A private file beside another, which takes that one's place only when it is whole and on the disk. */
export class Draft {
  readonly file: string

  constructor(private readonly target: string) {
    this.file = `${target}.${newId()}.partial`
    closeSync(openSync(this.file, 'wx', 0o600))
  }

  copyDatabase(source: string): void {
    const connection = connect(source)
    try {
      copyInto(connection, this.file)
    } finally {
      connection.close()
    }
  }

  publish(): void {
    flush(this.file, 'r+')
    renameSync(this.file, this.target)
    // Windows cannot open a folder.
    if (process.platform !== 'win32') flush(path.dirname(this.target), 'r')
  }

  discard(): void {
    for (const suffix of ['', '-journal']) rmSync(this.file + suffix, { force: true })
  }
}
