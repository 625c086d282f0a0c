import { toolCallsOf, type Part } from './message'
import { parseJson } from './nesting'

/** Something that the agent asked its environment to do, as a tool call or as text. */
export interface Action {
  /** The tool, or the program for a shell command. */
  readonly tool: string
  /** The command, or the arguments in short. */
  readonly command: string
  readonly callId?: string
  /** The arguments of a tool call that is no shell command. */
  readonly fields?: Readonly<Record<string, unknown>>
}

const SHELL_FIELDS = ['command', 'cmd', 'keystrokes']
const SHELL_TOOL = /bash|shell|exec|terminal|^run/i
const FENCE = /```[\w-]*\n([\s\S]*?)```/g
const XML_FUNCTION = /<function=([\w.-]+)>([\s\S]*?)(?:<\/function>|$)/
const REACT = /^Action: *([\w.-]+)\s+Action Input: *([\s\S]*)/m

/** The first program of a command line that does more than set the scene. */
function programOf(command: string): string {
  for (const piece of command.slice(0, 400).split(/&&|;|\n/)) {
    const word = piece
      .trim()
      .split(/\s+/)
      .find((candidate) => !candidate.includes('='))
    const program = word?.split('/').at(-1)
    if (program && /^[\w.-]{1,24}$/.test(program) && !['cd', 'source', 'export', 'set'].includes(program)) {
      return program
    }
  }
  return 'shell'
}

/** The fields of a tool call's arguments, if they are a JSON object. */
export function parsedArguments(source: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = parseJson(source)
    return value && typeof value === 'object' && !Array.isArray(value)
      ? (value as Record<string, unknown>)
      : undefined
  } catch {
    return undefined
  }
}

function callAction(name: string, source: string, callId: string): Action {
  const fields = parsedArguments(source)
  if (!fields) return { tool: name, command: `${name} ${source}`, callId }
  const shell = SHELL_TOOL.test(name) ? SHELL_FIELDS.map((field) => fields[field]).find(Boolean) : undefined
  const command: unknown = Array.isArray(shell) && /sh$/.test(String(shell[0])) ? shell.at(-1) : shell
  const line = Array.isArray(command) ? command.join(' ') : command
  if (typeof line === 'string') return { tool: programOf(line), command: line, callId }
  const values = Object.values(fields).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  )
  return { tool: name, command: [name, ...values].join(' '), callId, fields }
}

/** The action that a reply writes in its text, for agents that make no tool calls. */
export function writtenAction(parts: readonly Part[]): Action | undefined {
  const text = parts
    .filter((part) => part.type === 'text')
    .map((part) => part.text)
    .join('\n')
  const [, name, body] = XML_FUNCTION.exec(text) ?? REACT.exec(text) ?? []
  if (name) {
    const values = (body ?? '').replace(/<\/?parameter[^>]*>/g, ' ').trim()
    return SHELL_TOOL.test(name)
      ? { tool: programOf(values), command: values }
      : { tool: name, command: `${name} ${values}` }
  }
  const command = [...text.matchAll(FENCE)].at(-1)?.[1]?.trim()
  return command ? { tool: programOf(command), command } : undefined
}

export const calledActions = (parts: readonly Part[]): Action[] =>
  toolCallsOf(parts).map((call) => callAction(call.name, call.arguments, call.id))
