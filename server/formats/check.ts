import { z } from 'zod'
import { ok, refuse, type Result } from '@/server/common/control'
import { validate } from '@/server/engine/log'
import type { Warn } from './importer'
import { runSchema, type Run } from './shared/run'

export const describeIssue = (issue: z.core.$ZodIssue): string =>
  `${issue.path.map(String).join('.')}: ${issue.message.replace(/^Invalid input: /, '')}`

let compiled: typeof runSchema | undefined

/** Several times as fast as parsing, which copies the run. */
export const fitsSchema = (run: unknown): boolean => z.validate((compiled ??= z.compile(runSchema)), run)

function dropField(run: Run, path: readonly PropertyKey[]): void {
  const parent = path.slice(0, -1).reduce<unknown>((value, key) => Reflect.get(Object(value), key), run)
  if (!Array.isArray(parent)) Reflect.deleteProperty(Object(parent), path.at(-1) ?? '')
}

/**
 * Holds a run to the schema and to `validate`. An optional field with an impossible value, such as a
 * negative token count, is dropped from the run with a warning, so that it does not cost the whole run.
 */
export function checkRun(run: Run, warn: Warn): Result<Run> {
  const issues = fitsSchema(run) ? [] : (runSchema.safeParse(run).error?.issues ?? [])
  const [first] = issues
  if (first) {
    for (const issue of issues) dropField(run, issue.path)
    if (!runSchema.safeParse(run).success) return refuse(describeIssue(first))
    const others = issues.length > 1 ? `, as were ${issues.length - 1} more` : ''
    warn(`An impossible value was left out${others} (${describeIssue(first)}).`)
  }
  const valid = validate(run.trajectory)
  return valid.ok ? ok(run) : valid
}
