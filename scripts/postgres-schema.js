// prisma/schema.prisma is written for SQLite. This derives what PostgreSQL gets.

/** A wider index is there so that SQLite need not read rows. In PostgreSQL an entry must fit in 2.7 KB. */
const WIDEST_INDEX = 8
/** What is kept of a table's first wide index. */
const LEADING_COLUMNS = 5

function narrowIndexes(model) {
  let kept = false
  return model.replace(/^ *@@index\(\[([^\]]*)\](.*)\n/gm, (line, list, rest) => {
    const columns = list.split(',')
    if (columns.length <= WIDEST_INDEX) return line
    if (kept) return ''
    kept = true
    return `  @@index([${columns.slice(0, LEADING_COLUMNS).join()}]${rest}\n`
  })
}

/** A run's list of texts has no limit, so it cannot be in an index either. */
export const postgresSchema = (schema) =>
  schema
    .replace(/provider\s*=\s*"sqlite"/, 'provider = "postgresql"')
    .replace(/^ *\/\/\/.*\n/gm, '')
    .replace(/^model [^]*?^\}/gm, narrowIndexes)
    .replace(', textIds])', '])')

/**
 * Text sorts by its bytes, as in SQLite, whatever the database's locale. Foreign keys can wait for the end of
 * a transaction, which lets a restore load tables in any order.
 */
export const postgresMigration = (sql) =>
  sql
    .replace(/-- CreateSchema\n.*\n\n/, '')
    .replace(/("\s|DATA TYPE )TEXT\b/g, '$1TEXT COLLATE "C"')
    .replace(/( FOREIGN KEY .*);$/gm, '$1 DEFERRABLE;')
