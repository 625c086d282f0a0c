import { z } from 'zod'
import { ok, refuse, UserError, type Result } from '@/server/common/control'
import { validate } from '@/server/engine/log'
import { checkAnswers } from '@/server/grading/shared/rubrics'
import { SHIPPED_RUBRICS } from '@/server/grading/shared/shipped'
import { describeIssue } from '../check'
import type { Importer } from '../importer'
import { PLEAT_VERSION, pleatFileSchema } from '../pleat-file'
import type { Run } from '../shared/run'

const markSchema = z.looseObject({ format: z.literal('pleat') })
const envelopeSchema = markSchema.extend({ version: z.number().int().positive() })

type Envelope = z.infer<typeof envelopeSchema>
export type Upgrade = (older: Envelope) => Record<string, unknown>

/** The first turns version 1 into version 2, and so on. Raising `PLEAT_VERSION` means adding one. */
const UPGRADES: readonly Upgrade[] = []

/** Brings a document to the latest version, so that nothing past this point knows of older shapes. */
export function upgrade(document: Envelope, upgrades: readonly Upgrade[] = UPGRADES): Envelope {
  return upgrades
    .slice(document.version - 1)
    .reduce((older, step) => ({ ...step(older), format: 'pleat', version: older.version + 1 }), document)
}

function faultInGrading(run: Run, branches: ReadonlySet<string | undefined>): string | undefined {
  const stray = run.comments?.find((comment) => !branches.has(comment.branch))
  if (stray) return `comment ${stray.id} is on the unknown branch ${stray.branch}`
  const rubrics = [...(run.rubrics ?? []), ...SHIPPED_RUBRICS]
  for (const grade of run.grades ?? []) {
    if (!branches.has(grade.versus))
      return `grade ${grade.id} compares with the unknown branch ${grade.versus}`
    const rubric = rubrics.find(({ id, version }) => id === grade.rubric && version === grade.rubricVersion)
    if (!rubric)
      return `grade ${grade.id} answers version ${grade.rubricVersion} of the rubric ${grade.rubric}, which the file lacks`
    const checked = checkAnswers(rubric, grade.answers)
    if (!checked.ok) return `in grade ${grade.id}, ${checked.reason.slice(0, -1)}`
  }
  return undefined
}

function checkWork(run: Run): Result<Run> {
  const known = new Set<string | undefined>([undefined])
  for (const { id, parent } of run.branches ?? []) {
    if (known.has(id)) return refuse(`two branches have the id ${id}`)
    if (!known.has(parent))
      return refuse(`branch ${id} has a parent, ${parent}, that does not come before it`)
    known.add(id)
  }
  const stray = run.grades?.find((grade) => !known.has(grade.branch))
  if (stray) return refuse(`grade ${stray.id} is on the unknown branch ${stray.branch}`)
  const fault = faultInGrading(run, known)
  if (fault) return refuse(fault)
  return known.has(run.head) ? ok(run) : refuse(`its head, ${run.head}, is not one of its branches`)
}

let compiled: typeof pleatFileSchema | undefined

function runOf(value: unknown): Result<Run> {
  const envelope = envelopeSchema.safeParse(value)
  if (!envelope.success) return refuse('it needs "format": "pleat" and a whole-number "version"')
  if (envelope.data.version > PLEAT_VERSION) {
    return refuse(
      `it is in version ${envelope.data.version} of the format, and this Pleat reads up to version ${PLEAT_VERSION}. Upgrade Pleat to open it`,
    )
  }
  const parsed = (compiled ??= z.compile(pleatFileSchema)).safeParse(upgrade(envelope.data))
  if (!parsed.success) return refuse(parsed.error.issues.slice(0, 3).map(describeIssue).join('; '))
  const { format, version, ...run } = parsed.data
  const valid = validate(run.trajectory)
  return valid.ok ? checkWork(run) : valid
}

export const pleat: Importer = {
  format: 'pleat',
  detect: ({ values }) => values.some((value) => markSchema.safeParse(value).success),
  async *read(file, { warn }) {
    let firstFault: string | undefined
    let runs = 0
    for await (const { value, line } of file.records(warn)) {
      const run = runOf(value)
      if (run.ok) {
        runs++
        yield run.value
      } else {
        const fault = `This pleat run cannot be read: ${run.reason}.`
        firstFault ??= fault
        warn(fault, line)
      }
    }
    if (runs === 0 && firstFault !== undefined) throw new UserError(firstFault)
  },
}
