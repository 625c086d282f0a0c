import { min } from 'd3-array'
import { must } from '@/server/common/control'
import { whole } from '@/server/common/figures'
import { backendFor } from '@/server/inference/backend-for'
import type { Journal } from '@/server/store/journal'
import type { Store } from '@/server/store/store'
import { openTeacher } from '../distil/teacher'
import type { Example, ExampleKind, Split } from '../shared/example'
import { prepare, type PreparedExample } from '../tokens/prepare'
import { trainedCount } from '../tokens/sequences'
import { studentFor, type Student } from '../tokens/student'
import { messagesOf } from '../tokens/turns'
import { JsonLines, yamlText } from './files'
import { Unfit, type Files, type Output, type OutputWriter, type WrittenExample } from './output'
import { BuildRedaction, wellFormed } from './redact'
import { checkOutput, type OutputSettings } from './settings'

export interface Surroundings {
  readonly files: Files
  /** Needed for a teacher. */
  readonly store?: Store | undefined
  /** Keeps a teacher's answers, so that a build that runs again does not ask twice. */
  readonly journal?: Journal | undefined
  readonly signal?: AbortSignal | undefined
}

const hasImage = (example: Example): boolean =>
  messagesOf(example).some(
    ({ content }) => Array.isArray(content) && content.some(({ type }) => type !== 'text'),
  )

/** Throws `Unfit` for an example that the trainer would cut, or get without a part of it. */
async function fitted(
  example: Example,
  output: Output,
  student: Student | undefined,
  maxLength: number | undefined,
): Promise<PreparedExample> {
  if (!output.takesImages && hasImage(example))
    throw new Unfit('image', `It holds an image, and the format ${output.name} is text alone.`)
  const prepared = await prepare(example, student, output)
  if (maxLength !== undefined && prepared.tokens > maxLength) {
    const length = `${student ? '' : 'about '}${whole(prepared.tokens)}`
    throw new Unfit('too-long', `It has ${length} tokens, and the limit is ${whole(maxLength)}.`)
  }
  return prepared
}

function studentNotes(student: Student | undefined, output: Output): string[] {
  if (!student)
    return [
      'No tokenizer is named, so lengths are estimated, and no chat template was checked: one with no place for tool calls or reasoning would drop them.',
    ]
  const { dialect, tokenizer } = student
  const missing = [...(dialect.tools ? [] : ['tool calls']), ...(dialect.reasoning ? [] : ['reasoning'])]
  if (missing.length === 0 || output.takesImages) return []
  return [
    `The chat template of ${tokenizer.source} has no place for ${missing.join(' or ')}, so Pleat writes any as tagged text.`,
  ]
}

/** Checks the settings, the tokenizer and the teacher before anything is written. */
export async function openOutput(
  settings: OutputSettings,
  kind: ExampleKind,
  { files, store, journal, signal }: Surroundings,
): Promise<OutputWriter> {
  const output = checkOutput(settings, kind)
  const student = settings.tokenizer === undefined ? undefined : await studentFor(settings.tokenizer)
  const maxLength =
    settings.maxLength ?? min([student?.tokenizer.maxLength, output.maxLength], (most) => most)
  const server =
    settings.teacher === undefined ? undefined : await backendFor(must(store, 'The store'), settings.teacher)
  const teacher =
    server && (await openTeacher(server, must(student).tokenizer, { topK: settings.topK, journal, signal }))
  const redaction = new BuildRedaction(settings, server?.endpoint)

  const noted = new Map<string, number>()
  const encoder = output.open({
    kind,
    container: settings.container ?? output.containers[0] ?? 'jsonl',
    files,
    model: settings.tokenizer,
    teacher,
    note: (sentence) => void noted.set(sentence, (noted.get(sentence) ?? 0) + 1),
  })
  const redactionLog = new JsonLines(files, 'redactions.jsonl')
  const redactions: Record<string, number> = {}
  const totals = { rows: { train: 0, validation: 0 }, longest: 0 }

  async function write(given: Example, split: Split): Promise<WrittenExample> {
    const { example, changes } = redaction.example(wellFormed(given))
    const prepared = await fitted(example, output, student, maxLength)
    const rows = await encoder.write(prepared, split)
    totals.rows[split] += rows
    totals.longest = Math.max(totals.longest, prepared.tokens)
    for (const change of changes) {
      redactions[change.kind] = (redactions[change.kind] ?? 0) + 1
      await redactionLog.add({ example: example.id, ...change })
    }
    const trainedTokens = student && prepared.sequences.reduce((sum, each) => sum + trainedCount(each), 0)
    return { written: true, rows, tokens: prepared.tokens, trainedTokens, example }
  }

  return {
    redaction,
    add: (example, split) =>
      write(example, split).catch((error: unknown) => {
        if (error instanceof Unfit) return { written: false, filter: error.filter, reason: error.message }
        throw error
      }),
    async finish() {
      await redactionLog.close()
      const { header, command } = await encoder.finish(totals)
      const counted = [...noted].map(([sentence, count]) => `${sentence}: ${whole(count)} of the examples.`)
      return {
        ...totals,
        frontMatter: header ? `---\n${await yamlText(header)}---\n\n` : '',
        command,
        maxLength,
        notes: [
          ...(output.caveat ? [output.caveat] : []),
          ...studentNotes(student, output),
          ...(teacher ? [teacher.description] : []),
          ...counted,
          ...redaction.notes,
        ],
        redactions: redaction.isOn ? redactions : undefined,
      }
    },
  }
}
