import { STRATEGIES } from '@/server/engine/strategies'

/** The proxy tags a run `strategy:SETTING`, and an evaluation `MODEL · SETTING`. */
const SETTING_TAG = /(?:^strategy:| · )([a-z+-]+)(?::|$)/

/** The strategy that Pleat ran a run under. Its ops do not show one that never had to act. */
export function declaredStrategy(tags: readonly string[]): string | undefined {
  if (tags.includes('arm:holdout')) return undefined
  return tags
    .map((tag) => SETTING_TAG.exec(tag)?.[1])
    .find((name) => name?.split('+').every((part) => STRATEGIES.some((known) => known.name === part)))
}
