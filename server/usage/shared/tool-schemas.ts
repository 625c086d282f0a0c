import { rollup, sum } from 'd3-array'
import { toolCallsOf, type Log, type Tool } from '@/server/engine/log'

/** The tools of one MCP server come and go together, and Claude Code names them `mcp__server__tool`. */
const groupOf = (tool: string): string => /^mcp__.+?(?=__)/.exec(tool)?.[0] ?? tool

/** The tools, or MCP servers, that a log calls at least once. */
export function calledTools({ events }: Log): Set<string> {
  const called = new Set<string>()
  for (const event of events)
    if (event.kind === 'message') for (const { name } of toolCallsOf(event.parts)) called.add(groupOf(name))
  return called
}

/** Each tool's or MCP server's share of the schemas' text, from 0 to 1. A deferred tool is not in the prompt. */
export function schemaShares(tools: readonly Tool[]): Map<string, number> {
  const sent = tools.filter(({ extra }) => !extra?.defer_loading)
  const sizeOf = ({ name, description, parameters }: Tool): number =>
    JSON.stringify({ name, description, parameters }).length
  const total = sum(sent, sizeOf)
  return rollup(
    sent,
    (group) => sum(group, sizeOf) / total,
    ({ name }) => groupOf(name),
  )
}
