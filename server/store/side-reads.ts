import Database from 'libsql/promise'
import { BUSY_TIMEOUT_MS } from './sqlite'

/** Queries on a SQLite file that run side by side, each on a connection and a thread of its own. */
export class SideReads {
  readonly #idle: Database[] = []

  constructor(private readonly file: string) {}

  /** The one text that a query gives. It takes no parameters, since only the driver's `exec` leaves the calling thread. */
  async text(select: string): Promise<string | null> {
    const connection = this.#idle.pop() ?? new Database(this.file, { timeout: BUSY_TIMEOUT_MS })
    try {
      await connection.exec(`PRAGMA temp_store=MEMORY; CREATE TEMP TABLE "Answer" AS ${select}`)
      const [[text]] = await (await connection.prepare('SELECT * FROM "Answer"')).raw().all()
      await connection.exec('DROP TABLE "Answer"')
      this.#idle.push(connection)
      return text
    } catch (error) {
      connection.close()
      throw error
    }
  }

  close(): void {
    for (const connection of this.#idle.splice(0)) connection.close()
  }
}
