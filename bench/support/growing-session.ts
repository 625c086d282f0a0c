import { randomInt, randomLcg, randomLogNormal } from 'd3-random'

const CALLS_PER_COMPACTION = 150
const CALLS_PER_PROMPT = 12
const WORDS = 'cache index parser stream config handler buffer token request worker schema result'.split(' ')

/**
 * Writes the lines of a Claude Code session in the proportions of real ones: two lines for a reply, a result of about
 * 1.5 KB of code with a long tail, files that are read again, and a compaction whenever the window fills.
 */
export class GrowingSession {
  readonly #random: () => number
  readonly #resultLines: () => number
  #lines = 0
  #calls = 0
  #promptTokens = 18_000

  /** `clock` gives each line's time, so that a session and its sub-agents can share one. */
  constructor(
    private readonly session: string,
    private readonly clock: () => number,
    private readonly agent?: number,
  ) {
    this.#random = randomLcg((agent ?? -1) + 2)
    this.#resultLines = randomLogNormal.source(this.#random)(2.7, 1)
  }

  /** One call with its result, as text to append. */
  step(): string {
    const call = this.#calls++
    const id = `${this.agent ?? 'main'}_${call}`
    const file = Math.max(0, Math.floor(call / 2 - this.#random() ** 3 * 100))
    const path = `src/${WORDS[file % WORDS.length]}/module_${file}.ts`
    const code = this.#code(file)
    const opening = [
      ...(call > 0 && call % CALLS_PER_COMPACTION === 0 ? this.#compaction(file) : []),
      ...(call % CALLS_PER_PROMPT === 0 ? [this.#user(`Now look at part ${id} of the build.`)] : []),
    ]
    const usage = { input_tokens: 6, cache_read_input_tokens: this.#promptTokens, output_tokens: 90 }
    const reply = (block: object): string =>
      this.#line({
        type: 'assistant',
        requestId: `req_${id}`,
        message: { id: `msg_${id}`, role: 'assistant', model: 'claude-sonnet-4-5', content: [block], usage },
      })
    this.#promptTokens += 90 + Math.round(code.length / 3.5)
    return [
      ...opening,
      reply({ type: 'text', text: `The failure in step ${id} points at ${path}, so I will read it.` }),
      reply({ type: 'tool_use', id: `toolu_${id}`, name: 'Read', input: { file_path: path } }),
      this.#user([{ type: 'tool_result', tool_use_id: `toolu_${id}`, content: code }]),
    ].join('')
  }

  #code(file: number): string {
    const start = randomInt.source(this.#random)(300)()
    return Array.from({ length: Math.min(600, Math.ceil(this.#resultLines())) }, (_, index) => {
      const line = start + index
      const [a, b] = [WORDS[(file + line) % WORDS.length], WORDS[(file * line) % WORDS.length]]
      return `${line}→  const ${a}Of${line % 40} = await ${b}.read_${file % 97}(options, ${line}) // the ${a}`
    }).join('\n')
  }

  #compaction(file: number): string[] {
    const compactMetadata = { trigger: 'auto', preTokens: this.#promptTokens }
    this.#promptTokens = 20_000
    return [
      this.#line({ type: 'system', subtype: 'compact_boundary', compactMetadata }),
      this.#user(`Summary: the work has reached module_${file}.ts.\n${this.#code(file - 1)}`, true),
    ]
  }

  #user(content: unknown, isCompactSummary?: true): string {
    return this.#line({ type: 'user', isCompactSummary, message: { role: 'user', content } })
  }

  #line(fields: object): string {
    const uuid = (line: number): string => `${this.agent ?? 'main'}-${line}`
    const line = this.#lines++
    return `${JSON.stringify({
      parentUuid: line === 0 ? null : uuid(line - 1),
      isSidechain: this.agent !== undefined,
      agentId: this.agent === undefined ? undefined : `a${this.agent}`,
      cwd: '/project',
      sessionId: this.session,
      version: '2.1.40',
      uuid: uuid(line),
      timestamp: new Date(this.clock()).toISOString(),
      ...fields,
    })}\n`
  }
}
