/**
 * Closes the loop on the example tasks with Pleat's commands, which it prints as it runs them. Stock TRL
 * trains SmolLM2-135M on runs with and without memory calls, and both are set against the base on held-out tasks.
 *
 *   npm run -s bench -- close-loop [SEED=7] [TRAINING_TASKS=20] [HELD_OUT_TASKS=20] [FOLDER]
 *
 * Given the folder of a run that was cut off, it goes on from the first stage that did not end.
 */
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import path from 'node:path'
import { rollups } from 'd3-array'
import { installSmallWeights, SMALL_MODEL, writeGguf } from '@/scripts/testing/models'
import { torchEnvironment } from '@/scripts/testing/programs'
import { freePort, serve } from '@/scripts/testing/serve'
import { llamaServer, qwenTokenizer, trlPython } from '@/scripts/testing/tools'
import { commandsOf } from '@/scripts/testing/walk-through'
import { must } from '@/server/common/control'
import type { GroupComparison } from '@/server/compare/shared/groups'
import type { EvaluationResult } from '@/server/evaluation/evaluate'
import { TRAIL_BUDGET } from '@/server/evaluation/examples/trail'
import { EVIDENCE_WORDS, passesText } from '@/server/evaluation/shared/evidence'
import type { VerificationResult } from '@/server/evaluation/verify'
import type { Taught } from '@/server/teaching/model/teach'

const [seed = '7', trainingTasks = '20', heldOutTasks = '20', given] = process.argv.slice(2)
const folder = path.resolve(given ?? mkdtempSync(path.join(tmpdir(), 'pleat-loop-')))
const at = (...names: string[]): string => path.join(folder, ...names)
const words = (line: string): string[] => line.trim().split(/\s+/)

const PRACTICE_TASKS = 2
const ROLLOUTS = '--temperature 0 --max-steps 8 --reply-tokens 128'
/** The walk-through's options for a CPU and the optimiser, which the build's config leaves to its user. */
const TRAINING = must(
  commandsOf('teach-and-train')
    .map(({ line }) => /--use_cpu.*(?= --gradient_accumulation_steps)/.exec(line)?.[0])
    .find(Boolean),
)
/** Each step of the optimiser takes one task's rows. A compression starts a new row. */
const ROWS_OF_A_TASK = { control: 1, memory: 2 }
const RECIPES = { control: 'tasks/without-memory.json', memory: 'tasks/with-memory.json' }

interface Invocation {
  readonly cwd?: string
  readonly env: NodeJS.ProcessEnv
  readonly goodExits?: readonly number[]
}

function run(program: string, args: string[], { cwd = folder, env, goodExits = [0] }: Invocation): string {
  const { status, stdout } = spawnSync(program, args, {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
    maxBuffer: Infinity,
  })
  if (status === null || !goodExits.includes(status))
    throw new Error(`The command failed. To go on later, name the folder ${folder}.\n${stdout}`)
  return stdout
}

function pleat(command: string | string[], goodExits?: readonly number[]): string {
  const args = typeof command === 'string' ? words(command) : command
  console.error(`$ pleat ${args.join(' ')}`)
  const env = { ...process.env, PLEAT_DATA_DIR: at('data'), DATABASE_URL: '' }
  return run(process.execPath, [path.resolve('dist/cli.js'), ...args], { env, goodExits })
}

/** Runs a stage unless an earlier run ended it, and gives what it printed. */
async function stage(name: string, work: () => string | Promise<string>): Promise<string> {
  const record = at('stages', name)
  if (!existsSync(record)) writeFileSync(record, await work())
  return readFileSync(record, 'utf8')
}

async function train(model: keyof typeof RECIPES): Promise<void> {
  const build = `${model}/build`
  await stage(`build ${model}`, () =>
    pleat(['dataset', 'build', RECIPES[model], '--tokenizer', at('student'), '--out', build]),
  )
  await stage(`train ${model}`, async () => {
    const python = must(await trlPython(), 'Python')
    const options = words(`${TRAINING} --gradient_accumulation_steps ${ROWS_OF_A_TASK[model]}`)
    const args = ['sft', '--config', 'trl.yaml', '--dataset_name', at(build), ...options]
    console.error(`$ trl ${args.join(' ')}`)
    const hub = { HF_HOME: at('hub'), HF_HUB_OFFLINE: '1', HF_HUB_DISABLE_TELEMETRY: '1' }
    const env = { ...torchEnvironment(python), ...hub }
    return run(python, [path.join(python, '../trl'), ...args], { cwd: at(build), env })
  })
}

const stops: (() => Promise<void>)[] = []

/** Gives the address of a llama-server for these weights. Its small window cuts a rambling teacher short. */
async function served(model: string, weights: string): Promise<string> {
  const [file, port] = [at(`${model}.gguf`), await freePort()]
  await stage(`convert ${model}`, () => writeGguf('convert', at(weights), file, 'smollm').then(() => file))
  const options = `--alias ${model} --host 127.0.0.1 --port ${port} --jinja --ctx-size 2048 --parallel 1 --threads 1`
  const program = must(await llamaServer(), 'llama-server')
  const health = `http://127.0.0.1:${port}/health`
  stops.push(await serve({ program, args: ['--model', file, ...words(options)], health }))
  return `http://127.0.0.1:${port}/v1`
}

async function evaluate(name: string, terms: string): Promise<EvaluationResult> {
  const printed = await stage(`evaluate ${name}`, () => pleat(`eval ${terms} ${ROLLOUTS} --json`))
  const result = JSON.parse(printed) as EvaluationResult
  console.log(`\n${name}:`)
  const endings = rollups(
    result.rollouts,
    ({ length }) => length,
    ({ arm }) => arm,
    ({ outcome, exitReason }) => `${outcome} (${exitReason})`,
  )
  for (const [arm, counts] of endings)
    console.log(`  ${arm}: ${counts.map(([ending, count]) => `${count} ${ending}`).join(', ')}`)
  return result
}

/** `pleat teach` exits with 1 if the teacher gave an invalid answer, which so small a model often does. */
async function teach(teacher: string, student: string): Promise<void> {
  const command = `teach --failed --method swe-mem --endpoint ${teacher} --budget ${TRAIL_BUDGET} --seed 0
    --verify 1 --tasks practice/train --student ${student} ${ROLLOUTS} --json`
  const { proposals, rejected, verification } = JSON.parse(
    await stage('teach', () => pleat(command, [0, 1])),
  ) as Taught & { verification?: VerificationResult }
  console.log(`\nThe base as a teacher: ${proposals.length} proposed, ${rejected.length} rejected.`)
  for (const { reason } of rejected) console.log(`  rejected: ${reason}`)
  for (const evidence of verification?.verified ?? [])
    console.log(`  ${EVIDENCE_WORDS[evidence.verdict]}: ${passesText(evidence)}`)
}

/** SmolLM2's own template has no place for tools. */
async function withTemplate(name: string, template: string): Promise<void> {
  cpSync(await installSmallWeights(), at(name), { recursive: true })
  writeFileSync(at(name, 'chat_template.jinja'), template)
}

/** The untrained model gets this template, which describes the tools in full. */
async function qwenTemplate(): Promise<string> {
  const file = path.join(must(await qwenTokenizer(), 'The Qwen3 tokenizer'), 'tokenizer_config.json')
  return (JSON.parse(readFileSync(file, 'utf8')) as { chat_template: string }).chat_template
}

function holdToTarget({ rollouts }: EvaluationResult): void {
  const arms = [...new Set(rollouts.map(({ arm }) => arm))]
  const ours = must(arms.find((arm) => arm.startsWith('memory')))
  for (const baseline of arms.filter((arm) => arm !== ours)) {
    const ids = rollouts.filter(({ arm }) => arm === ours || arm === baseline).map(({ id }) => id)
    const compare = ['compare', ...ids, '--by', 'tag', '--baseline', baseline]
    console.log(`\n${pleat(compare)}`)
    const { pairs } = JSON.parse(pleat([...compare, '--json'])) as GroupComparison
    if ((pairs[0]?.differences.resolveRate?.low ?? 0) > 0) continue
    console.log(`Missed the target: more solved than ${baseline}, with an interval that leaves out zero.`)
    process.exitCode = 1
  }
}

console.log(`${SMALL_MODEL} on ${cpus()[0]?.model}, seed ${seed}, in ${folder}`)
mkdirSync(at('stages'), { recursive: true })
await withTemplate('base', await qwenTemplate())
await stage('tasks', () =>
  pleat(`example-tasks tasks --train ${trainingTasks} --test ${heldOutTasks} --seed ${seed}`),
)
await withTemplate('student', readFileSync(at('tasks/chat_template.jinja'), 'utf8'))
await stage('practice', () =>
  pleat(`example-tasks practice --train ${PRACTICE_TASKS} --test 0 --seed ${seed}`),
)
await stage('import', () => pleat('import tasks/runs --tag generated'))
await stage('verify', () => pleat('verify --tag generated --tasks tasks/train'))
try {
  await train('control')
  const [base, control] = [await served('base', 'base'), await served('control', 'control/trained')]
  const before = `--endpoint ${base} --endpoint ${control} --budget ${TRAIL_BUDGET}`
  await evaluate('practice', `practice/train ${before}`)
  await teach(base, control)
  await train('memory')
  const memory = await served('memory', 'memory/trained')
  // With no scheduler, each compression is the model's own.
  const terms = `tasks/test ${before} --endpoint ${memory} --strategy swe-mem:scheduler=false`
  holdToTarget(await evaluate('held out', terms))
  await evaluate('held out, with no budget', `tasks/test --endpoint ${control}`)
} finally {
  await Promise.all(stops.map((stop) => stop()))
}
