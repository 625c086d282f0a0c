import { z } from 'zod'
import { parsedArguments } from '@/server/engine/log'
import { quoted } from '@/server/sandbox/sandbox'
import { InvalidCall } from '../../tools/tool'
import type { Workspace } from '../workspace'
import { applyPatch } from './codex-patch'
import { runScript } from './codex-script'
import {
  clipped,
  inert,
  numberIn,
  secondsOf,
  tool,
  toolOf,
  withTimeout,
  writtenRequest,
  type Harness,
  type HarnessAnswer,
  type HarnessTool,
} from './harness'

const place = { workdir: z.string().nullish(), timeout_ms: z.number().nullish() }
/** Codex applies a patch itself when a command does nothing else. */
const PATCH_COMMAND =
  /^(?:cd +["']?([^\s"']+)["']? *&& *)?apply_?patch\s+(?:<<\s*\S+\n)?(\*\*\* Begin Patch[\s\S]*)/
const HEADING =
  /^(?:(?:Command: [\s\S]*?\n)?Chunk ID: .*\n|Exit code: .*\n|Wall time: .*\n|Process .*\n|Original token count: .*\n|Total output lines: .*\n)+Output:\n?/
const SCRIPT_HEADING = /^Script (completed|failed)\n(?:Wall time .*\n)?Output:\n*/
/** The fields of a nested command's result that differ each time. */
const PASSING = /"(?:chunk_id|wall_time_seconds|original_token_count)": ?[^,}]*,\s*/g

async function run(
  command: string,
  { workdir, timeout_ms: timeout }: z.infer<z.ZodObject<typeof place>>,
  workspace: Workspace,
): Promise<HarnessAnswer> {
  const [, folder, patch] = PATCH_COMMAND.exec(command.trim()) ?? []
  if (patch) {
    const within = folder?.startsWith('/') ? folder : `${workdir ?? '.'}/${folder ?? ''}`
    return { text: await applyPatch(patch, workspace, within), isChange: true }
  }
  const enter = workdir ? `cd -- ${quoted(workdir)} || exit; ` : ''
  const result = await workspace.shell(enter + command, { seconds: secondsOf(timeout, 1000) })
  return { text: `Exit code: ${result.exitCode}\nOutput:\n${clipped(withTimeout(result), 40_000)}` }
}

function commandOf(words: readonly string[]): string {
  const [program = '', flag = '', script] = words
  if (/^apply_?patch$/.test(program)) return words.join(' ')
  return /(^|\/)(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag) && script !== undefined
    ? script
    : words.map(quoted).join(' ')
}

const shell = tool(z.object({ command: z.array(z.string()), ...place }), (fields, workspace) =>
  run(commandOf(fields.command), fields, workspace),
)

/** Codex's own model writes such a tool's input as it is, and others as JSON. */
const freeform = (perform: (input: string, workspace: Workspace) => Promise<HarnessAnswer>): HarnessTool => ({
  fields: z.object({ input: z.string() }),
  perform: ({ arguments: source }, workspace) =>
    perform(String(parsedArguments(source)?.input ?? source), workspace),
})

/** A script's call of a tool, which gives an object. `sleep` is a timer's wait, in milliseconds. */
async function nestedCall(name: string, input: unknown, workspace: Workspace): Promise<unknown> {
  if (name === 'sleep') return void (await workspace.shell(`sleep ${Math.max(0, Number(input) || 0) / 1000}`))
  const called = name === 'exec' ? undefined : toolOf(codex, name)
  if (!called) throw new InvalidCall(`Pleat has no stand-in for the tool ${name}.`)
  const start = performance.now()
  const fields = typeof input === 'string' ? { input } : { ...(input ?? {}) }
  const { text } = await called.perform(writtenRequest(name, fields, ''), workspace)
  if (name === 'apply_patch' || called.isInert) return {}
  const { output, exitCode = 0 } = codex.bare(text)
  return { wall_time_seconds: (performance.now() - start) / 1000, exit_code: exitCode, output }
}

export const codex: Harness = {
  agent: /codex/i,
  telltale: /^(exec_command|shell_command|apply_patch|wait_agent)$/,
  tools: {
    shell,
    local_shell: shell,
    'container.exec': shell,
    shell_command: tool(z.object({ command: z.string(), ...place }), (fields, workspace) =>
      run(fields.command, fields, workspace),
    ),
    exec_command: tool(z.object({ cmd: z.string(), ...place }), (fields, workspace) =>
      run(fields.cmd, fields, workspace),
    ),
    write_stdin: tool(z.object({ chars: z.string().default('') }), ({ chars }) =>
      chars === ''
        ? Promise.resolve({ text: 'The command has ended, and its output was given.', isChange: true })
        : Promise.reject(new InvalidCall('No command is running, so there is none to type to.')),
    ),
    apply_patch: freeform(async (patch, workspace) => ({
      text: await applyPatch(patch, workspace),
      isChange: true,
    })),
    exec: freeform((source, workspace) =>
      runScript(source, workspace, (name, input) => nestedCall(name, input, workspace)),
    ),
    wait: inert('The script has ended, and its output was given.'),
    update_plan: inert('Plan updated'),
  },
  offered: {
    exec_command: 'Runs a shell command to its end.',
    apply_patch:
      'Edits files. `input` runs from “*** Begin Patch” to “*** End Patch”, with sections “*** Add File: PATH”, “*** Delete File: PATH” and “*** Update File: PATH”. A hunk starts with @@, and its lines with a space, + or -.',
  },
  bare(result) {
    const [scriptHeading, ending] = SCRIPT_HEADING.exec(result) ?? []
    if (scriptHeading) {
      const output = result.slice(scriptHeading.length).replace(PASSING, '')
      return { output, exitCode: ending === 'failed' ? 1 : numberIn(output, /"exit_code": ?(-?[1-9]\d*)/) }
    }
    const { output, metadata } = parsedArguments(result) ?? {}
    if (typeof output === 'string')
      return { output, exitCode: numberIn(JSON.stringify(metadata ?? {}), /"exit_code":(-?\d+)/) }
    const heading = HEADING.exec(result)?.[0] ?? ''
    return {
      output: result.slice(heading.length),
      exitCode: numberIn(heading, /(?:Exit code:|exited with code) (-?\d+)/),
    }
  },
  wasRefused: (result) =>
    /^(apply_patch verification failed|patch rejected|exec command rejected|failed to parse function arguments|approval policy is|exec_command failed.*Rejected|aborted$)/.test(
      result,
    ),
}
