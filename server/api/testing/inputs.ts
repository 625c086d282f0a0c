import { z } from 'zod'

type Schema = z.core.JSONSchema.JSONSchema
type Path = readonly string[]

const firstChoice = (schema: Schema): Schema => {
  const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []
  return choice ? firstChoice(choice) : schema
}

/** The least that a schema takes, with `probe` at the end of `path`. Other texts come from `known`, by their field's name. */
function valueOf(
  given: Schema,
  name: string,
  known: Record<string, unknown>,
  path?: Path,
  probe?: string,
): unknown {
  const schema = firstChoice(given)
  if (path === undefined && name in known) return known[name]
  if (schema.const !== undefined || schema.enum) return schema.const ?? schema.enum![0]
  if (schema.type === 'array') {
    const item = valueOf((schema.items ?? {}) as Schema, name, known, path, probe)
    return Array(Math.max(schema.minItems ?? 0, path ? 1 : 0)).fill(item)
  }
  if (schema.type === 'object') {
    const fields = Object.entries(schema.properties ?? {}).filter(
      ([key]) => schema.required?.includes(key) || key === path?.[0],
    )
    const valueAt = (key: string, field: Schema) =>
      valueOf(field, key, known, key === path?.[0] ? path.slice(1) : undefined, probe)
    return Object.fromEntries(fields.map(([key, field]) => [key, valueAt(key, field as Schema)]))
  }
  if (schema.type === 'string') return path ? probe : 'text'
  return schema.type === 'boolean' ? false : Math.max(schema.minimum ?? 0, 1)
}

function* textFields(given: Schema, path: Path): Generator<Path> {
  const schema = firstChoice(given)
  if (schema.type === 'string' && !schema.enum && schema.const === undefined) yield path
  if (schema.type === 'array' && schema.items) yield* textFields(schema.items as Schema, path)
  for (const [key, field] of Object.entries(schema.properties ?? {}))
    yield* textFields(field as Schema, [...path, key])
}

/** For each field of free text whose name matches, a way to make an input with any text in that field. */
export function fieldsOf(input: unknown, names: RegExp, known: Record<string, unknown>) {
  if (!(input instanceof z.ZodType)) return []
  const schema = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' })
  return [...textFields(schema, [])]
    .filter((path) => names.test(path.at(-1) ?? ''))
    .map((path) => ({
      field: path.join('.'),
      holding: (probe: string) => valueOf(schema, '', known, path, probe),
    }))
}
