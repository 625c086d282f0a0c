import Database from 'libsql'

/** A database as OpenCode keeps it, open for writing. `turn` adds a prompt and its reply to a session. */
export function opencodeDatabase(path: string) {
  const database = new Database(path)
  database.exec(`
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, title TEXT, time_created INTEGER, time_updated INTEGER);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_updated INTEGER, data TEXT);
    CREATE TABLE account (access_token TEXT);
    INSERT INTO account VALUES ('made-up-login')`)
  let clock = Date.now()
  function turn(session: string, text: string, { parent = null as string | null, isOpen = false } = {}) {
    database
      .prepare('INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?, ?)')
      .run([session, parent, text, clock, clock])
    for (const role of ['user', 'assistant']) {
      const id = `msg_${++clock}`
      const info = { role, time: { created: clock, completed: isOpen ? undefined : clock } }
      database
        .prepare('INSERT INTO message VALUES (?, ?, ?, ?, ?)')
        .run([id, session, clock, clock, JSON.stringify(info)])
      database
        .prepare('INSERT INTO part VALUES (?, ?, ?, ?, ?)')
        .run([id, id, session, clock, JSON.stringify({ type: 'text', text })])
    }
  }
  return { database, turn }
}
