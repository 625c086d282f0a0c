/**
 * The real programs and models that tests use, installed on first use. Each function gives a path, or undefined
 * with a line of advice so that the test can skip. With PLEAT_REQUIRE_TOOLS=1 it throws instead.
 */
import path from 'node:path'
import { optional } from './cache'
import {
  installEmbeddingModel,
  installQwenTokenizer,
  installRandomModel,
  installSmallModel,
  installSmallTokenizer,
} from './models'
import {
  installChromium,
  installHeadlessChromium,
  installLlamaServer,
  installPostgres,
  installPython,
  installSystemProgram,
  installTorchPython,
} from './programs'
import { freePort, serve } from './serve'

export { freePort }

type Found = Promise<string | undefined>

const NEEDS_HUB = 'It needs access to Hugging Face.'
const NEEDS_CONDA = 'It needs micromamba, and access to conda-forge and PyPI.'
const NEEDS_PYTHON = 'It needs Python 3 or micromamba, and access to Hugging Face and PyPI.'

export const llamaServer = (): Found =>
  optional('llama-server', 'Put it or micromamba on the PATH.', installLlamaServer)

const NEEDS_CHROMIUM = 'Run `apt-get install chromium`, or set PLEAT_CHROMIUM to its path.'

/** The browser that people use, for benchmarks and pictures. */
export const chromium = (): Found => optional('chromium', NEEDS_CHROMIUM, installChromium)

export const headlessChromium = (): Found => optional('chromium', NEEDS_CHROMIUM, installHeadlessChromium)

export const tmux = (): Found =>
  optional('tmux', 'Run `apt-get install tmux`.', () => installSystemProgram('tmux'))

export const bubblewrap = (): Found =>
  optional('bubblewrap', 'Run `apt-get install bubblewrap`.', () =>
    installSystemProgram('bwrap', 'bubblewrap'),
  )

/** The folder of PostgreSQL's programs. See postgres.ts for a server. */
export const postgresPrograms = (): Found =>
  optional(
    'PostgreSQL',
    'Run `apt-get install postgresql`, or put initdb or micromamba on the PATH.',
    installPostgres,
  )

/** A Python with these pip requirements. `version` is such as "3.12". */
export const pythonWith = (packages: readonly string[], version?: string): Found =>
  optional(`Python with ${packages.join(', ')}`, `Install Python ${version ?? 3} or micromamba.`, () =>
    installPython(packages, version),
  )

/** A Python with TRL, transformers, datasets and torch for the CPU. */
export const trlPython = (): Found =>
  optional('Python with TRL', NEEDS_CONDA, () =>
    installTorchPython(
      ['pytorch=2.13.0=cpu_mkl*'],
      ['trl==1.20.0', 'transformers==5.27.1', 'datasets==5.2.0'],
    ),
  )

/** The same with LLaMA-Factory and verl, which need older libraries. It is large, so only bench/ uses it. */
export const otherTrainersPython = (): Found =>
  optional('Python with LLaMA-Factory and verl', NEEDS_CONDA, () =>
    installTorchPython(
      ['pytorch=2.10.0=cpu_mkl*', 'torchaudio=*=cpu*', 'torchvision=*=cpu*'],
      ['llamafactory==0.9.5', 'verl==0.9.1'],
    ),
  )

/** SmolLM2-135M-Instruct as a GGUF file. It is trained, has an 8K window, and its template has no tools. */
export const smallModel = (): Found => optional('The SmolLM2 model', NEEDS_PYTHON, installSmallModel)

/** For the examples in docs/api.md. */
export const apiPython = (): Found => pythonWith(['requests', 'openapi-spec-validator'])

/** A folder with SmolLM2's tokenizer.json and tokenizer_config.json. */
export const smallTokenizer = (): Found => optional('The SmolLM2 tokenizer', NEEDS_HUB, installSmallTokenizer)

/** A folder with Qwen3's tokenizer files. Its template writes tool calls and strips earlier reasoning. */
export const qwenTokenizer = (): Found => optional('The Qwen3 tokenizer', NEEDS_HUB, installQwenTokenizer)

/** A tiny GGUF with random weights and Qwen3's tokenizer and template, for tests of token counts and caches. */
export const randomModel = (): Found => optional('The random-weight model', NEEDS_PYTHON, installRandomModel)

/** A folder with all-MiniLM-L6-v2, for PLEAT_EMBEDDER_DIR. */
export const embeddingModel = (): Found => optional('The embedding model', NEEDS_HUB, installEmbeddingModel)

export interface LlamaServerOptions {
  /** `small`, the default, is `smallModel`, and `random` is `randomModel`. */
  readonly model?: 'small' | 'random'
  readonly contextSize?: number
  readonly args?: readonly string[]
}

export interface LlamaServer {
  /** Ends in /v1. */
  readonly baseUrl: string
  readonly model: string
  readonly stop: () => Promise<void>
}

/** Resolves once the model has loaded, or to undefined where the program or the model is not available. */
export async function startLlamaServer(options: LlamaServerOptions = {}): Promise<LlamaServer | undefined> {
  const program = await llamaServer()
  const file = program && (await (options.model === 'random' ? randomModel() : smallModel()))
  if (!program || !file) return undefined

  const port = await freePort()
  const model = path.basename(file, '.gguf')
  const args = [
    ...['--model', file, '--alias', model, '--host', '127.0.0.1', '--port', `${port}`],
    ...['--ctx-size', `${options.contextSize ?? 8192}`, '--parallel', '1', '--threads', '1'],
    ...['--jinja', '--no-warmup', '--no-webui', ...(options.args ?? [])],
  ]
  const stop = await serve({ program, args, health: `http://127.0.0.1:${port}/health` })
  return { baseUrl: `http://127.0.0.1:${port}/v1`, model, stop }
}
