import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { readdir } from 'node:fs/promises'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { z } from 'zod'
import { dataFolder, packageRoot } from '@/server/system/folders'
import { SandboxFault } from '../sandbox'

const failureSchema = z.object({ error: z.string() })

/** Each running sandbox has a note here. */
const notesFolder = (): string => path.join(dataFolder(), 'sandboxes')

/** Deletes the sandboxes whose bridges were killed. It never throws: what it cannot delete keeps its note. */
export async function sweepSandboxes(python: string): Promise<void> {
  if ((await readdir(notesFolder()).catch(() => [])).length === 0) return
  const bridge = new HarborBridge(python, undefined, new AbortController().signal)
  await bridge.ask({ do: 'sweep' }, z.object({})).catch(() => undefined)
  await bridge.stop()
}

/** The Python process that holds one of Harbor's environments. It deletes that once its input closes, as it does in a crash. */
export class HarborBridge {
  readonly #child: ChildProcessWithoutNullStreams
  readonly #answers: AsyncIterator<string, undefined>
  readonly #closed: Promise<void>
  #complaint = ''
  #hasSandbox = false

  constructor(
    python: string,
    minutes: number | undefined,
    private readonly signal: AbortSignal,
  ) {
    signal.throwIfAborted()
    const script = path.join(packageRoot(), 'server', 'sandbox', 'harbor', 'bridge', 'bridge.py')
    const args = [script, notesFolder(), ...(minutes === undefined ? [] : [`${minutes * 60}`])]
    // In a process group of its own, so that what kills Pleat's group leaves it to clean up.
    const child = (this.#child = spawn(python, args, {
      env: { HARBOR_TELEMETRY: '0', ...process.env },
      detached: true,
    }))
    const stop = (): void => void this.stop()
    const complain = (said: Buffer | Error): void =>
      void (this.#complaint = (this.#complaint + said.toString()).slice(-2000))
    signal.addEventListener('abort', stop)
    child.stderr.on('data', complain)
    child.on('error', complain)
    child.stdin.on('error', stop)
    const lines = createInterface({ input: child.stdout })
    this.#answers = lines[Symbol.asyncIterator]()
    // A killed bridge's own children may keep its output open.
    child.on(
      'exit',
      (_, killedBy) => killedBy && (lines.close(), child.stdout.destroy(), child.stderr.destroy()),
    )
    this.#closed = new Promise<void>((resolve) => child.on('close', () => resolve())).then(async () => {
      signal.removeEventListener('abort', stop)
      if (child.exitCode !== 0 && this.#hasSandbox) await sweepSandboxes(python)
    })
  }

  async ask<T>(
    request: { readonly do: string; readonly [field: string]: unknown },
    schema: z.ZodType<T>,
  ): Promise<T> {
    this.#hasSandbox ||= request.do === 'start'
    this.#child.stdin.write(`${JSON.stringify(request)}\n`)
    const { value: line } = await this.#answers.next()
    const answer: unknown = line === undefined ? undefined : JSON.parse(line)
    const failure = failureSchema.safeParse(answer).data?.error
    if (answer !== undefined && failure === undefined && !this.signal.aborted) return schema.parse(answer)
    await this.stop()
    this.signal.throwIfAborted()
    const cause = failure ?? (this.#complaint.trim().split('\n').at(-1) || 'it has stopped')
    throw new SandboxFault(`Harbor's sandbox failed: ${cause.slice(0, 1000).replace(/\.$/, '')}.`)
  }

  stop(): Promise<void> {
    this.#child.stdin.end()
    return this.#closed
  }
}
