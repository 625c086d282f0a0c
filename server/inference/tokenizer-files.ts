import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { messageOf, UserError } from '@/server/engine/control'
import { dataFolder } from '@/server/store/paths'

export const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/
const DOWNLOAD_TIMEOUT_MS = 120_000

/** Newer repositories keep the chat template in a file of its own, and older ones in the configuration. */
const FILES = [
  { name: 'tokenizer.json', required: true },
  { name: 'tokenizer_config.json', required: true },
  { name: 'chat_template.jinja', required: false },
]

async function download(model: string, file: (typeof FILES)[number], folder: string): Promise<void> {
  const { HF_ENDPOINT = 'https://huggingface.co', HF_TOKEN } = process.env
  const failure = (cause: string): UserError =>
    new UserError(`Could not download ${file.name} of ${model} from ${HF_ENDPOINT}: ${cause}`)
  const unreachable = (error: unknown): never => {
    throw failure(`${messageOf(error instanceof Error ? (error.cause ?? error) : error)}.`)
  }
  const response = await fetch(`${HF_ENDPOINT}/${model}/resolve/main/${file.name}`, {
    headers: HF_TOKEN ? { Authorization: `Bearer ${HF_TOKEN}` } : {},
    signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS),
  }).catch(unreachable)
  if (response.status === 404 && !file.required) return
  if (!response.ok) throw failure(`HTTP ${response.status}. Check the name. A gated model needs HF_TOKEN.`)
  await writeFile(path.join(folder, file.name), Buffer.from(await response.arrayBuffer().catch(unreachable)))
}

/** The folder with a model's tokenizer files: a local one as it is, or a Hugging Face model's, downloaded once. */
export async function tokenizerFolder(source: string): Promise<string> {
  if (existsSync(source)) return path.basename(source) === 'tokenizer.json' ? path.dirname(source) : source
  if (!HUB_NAME.test(source)) {
    throw new UserError(`“${source}” is neither a folder nor a Hugging Face name such as Qwen/Qwen3-0.6B.`)
  }
  const cacheDir = path.join(dataFolder(), 'tokenizers')
  const folder = path.join(cacheDir, source)
  if (existsSync(folder)) return folder

  await mkdir(cacheDir, { recursive: true })
  const scratch = await mkdtemp(path.join(cacheDir, '.download-'))
  try {
    for (const file of FILES) await download(source, file, scratch)
    await mkdir(path.dirname(folder), { recursive: true })
    await rename(scratch, folder)
  } catch (error) {
    // Another process may have finished the same download first.
    if (!existsSync(folder)) throw error
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
  return folder
}
