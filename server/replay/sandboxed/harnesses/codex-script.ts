import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import path from 'node:path'
import { z } from 'zod'
import { messageOf } from '@/server/common/control'
import { packageRoot } from '@/server/system/folders'
import { InvalidCall } from '../../tools/tool'
import type { Workspace } from '../workspace'
import { clipped, type HarnessAnswer } from './harness'

const MEMORY_BYTES = 64 * 1024 * 1024
/** Of the script's own work between two calls. */
const BUSY_MS = 10_000
const MOST_CALLS = 500

/**
 * The globals of Codex 0.177's `exec`. A call of a tool, and a timer, waits in a list until the host takes it with `next`
 * and answers it with `settle`. So only JSON passes between the two.
 */
const GUEST = `(source, stored) => {
  const EXIT = {}
  const [calls, timers, output] = [[], new Map(), []]
  let [ended, asked, timerId] = [undefined, undefined, 0]
  const text = (value) => void output.push(typeof value === 'string' ? value : String(JSON.stringify(value)))
  const nothing = () => {}
  Object.assign(globalThis, {
    tools: new Proxy({}, {
      get: (_, name) => (input) => new Promise((resolve, reject) => calls.push({ name, input, resolve, reject })),
    }),
    text, notify: text, image: nothing, audio: nothing, generatedImage: nothing, yield_control: nothing, ALL_TOOLS: [],
    exit: () => { throw EXIT },
    store: (key, value) => void (stored[key] = value),
    load: (key) => stored[key],
    setTimeout: (resolve, ms = 0) => (timers.set(++timerId, { name: 'sleep', input: ms, resolve, reject: nothing }), timerId),
    clearTimeout: (id) => void timers.delete(id),
  })
  ;(async () => (async () => {}).constructor(source)())().then(
    () => (ended = {}),
    (error) => (ended = error === EXIT ? {} : { error: String(error) }),
  )
  globalThis.__host = {
    next() {
      const [[id, timer] = []] = [...timers].sort(([, a], [, b]) => a.input - b.input)
      asked = ended ? undefined : (calls.shift() ?? (timers.delete(id), timer))
      return JSON.stringify({ call: asked, ...(!asked && { ...ended, output, stored }) })
    },
    settle: ({ value, error }) => (error === undefined ? asked.resolve(value) : asked.reject(error)),
  }
}`

const stateSchema = z.object({
  call: z.object({ name: z.string(), input: z.unknown().optional() }).optional(),
  error: z.string().optional(),
  output: z.array(z.string()).default([]),
  stored: z.record(z.string(), z.unknown()).optional(),
})

type ScriptState = z.infer<typeof stateSchema>
/** Carries out a script's call of a tool. An `InvalidCall` is thrown in the script. */
type NestedCall = (name: string, input: unknown) => Promise<unknown>

let compiled: Promise<WebAssembly.Module> | undefined

function engine(): Promise<WebAssembly.Module> {
  const file = createRequire(path.join(packageRoot(), 'package.json')).resolve('quickjs-wasi/quickjs.wasm')
  return (compiled ??= readFile(/* turbopackIgnore: true */ file).then((bytes) => WebAssembly.compile(bytes)))
}

/** QuickJS runs as WebAssembly with no file, network or process, so a script reaches only what `nested` gives it. */
async function endOf(source: string, stored: object, nested: NestedCall): Promise<ScriptState> {
  const { QuickJS } = await import('quickjs-wasi')
  let deadline = Infinity
  const vm = await QuickJS.create({
    wasm: await engine(),
    memoryLimit: MEMORY_BYTES,
    interruptHandler: () => performance.now() > deadline,
  })
  function step(code: string): ScriptState {
    deadline = performance.now() + BUSY_MS
    try {
      vm.evalCode(code).dispose()
      vm.executePendingJobs()
      if (performance.now() > deadline) return { output: [], error: 'The script ran out of time.' }
      return stateSchema.parse(JSON.parse(vm.evalCode('__host.next()').consume((state) => state.toString())))
    } catch (error) {
      return { output: [], error: messageOf(error) }
    }
  }
  try {
    let state = step(`(${GUEST})(${JSON.stringify(source)}, ${JSON.stringify(stored)})`)
    for (let calls = 0; state.call; calls++) {
      if (calls === MOST_CALLS) return { output: [], error: `A script may make ${MOST_CALLS} calls.` }
      const answer = await nested(state.call.name, state.call.input).then(
        (value) => ({ value }),
        (error: unknown) => {
          if (!(error instanceof InvalidCall)) throw error
          return { error: error.message }
        },
      )
      state = step(`__host.settle(${JSON.stringify(answer)})`)
    }
    return state
  } finally {
    vm.dispose()
  }
}

/** Runs the JavaScript by which Codex calls its other tools. */
export async function runScript(
  source: string,
  { memory }: Workspace,
  nested: NestedCall,
): Promise<HarnessAnswer> {
  const { output, error, stored = memory.stored } = await endOf(source, memory.stored ?? {}, nested)
  memory.stored = stored
  const said = [...output, ...(error === undefined ? [] : [`Script error:\n${error}`])].join('\n')
  return { text: `Script ${error === undefined ? 'completed' : 'failed'}\nOutput:\n${clipped(said, 40_000)}` }
}
