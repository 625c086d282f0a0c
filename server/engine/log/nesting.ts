/** `JSON.parse` takes any depth, but `JSON.stringify` and every other walk of the result overflow the stack. */
const MOST_LEVELS = 500

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  return levels === 0 || Object.values(value).some((each) => isDeeperThan(levels - 1, each))
}

/** `JSON.parse` for text from a log. It throws, as for broken JSON, if the value is nested too deeply to work with. */
export function parseJson(source: string): unknown {
  const value: unknown = JSON.parse(source)
  if (source.length > 2 * MOST_LEVELS && isDeeperThan(MOST_LEVELS, value))
    throw new SyntaxError(`The JSON is nested more than ${MOST_LEVELS} levels deep`)
  return value
}
