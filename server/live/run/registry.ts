import path from 'node:path'
import { claudeCodeRoute } from './claude-code'
import { codexRoute } from './codex'
import { opencodeRoute } from './opencode'
import { piRoute } from './pi'
import type { AgentInvocation, AgentRoute } from './route'
import { miniSweAgentRoute, ownVariableRoute, variablesRoute } from './variables'

/** By the name of the program. To add an agent that has settings of its own, write a file here and list it. */
const AGENTS = new Map<string, (invocation: AgentInvocation, program: string) => AgentRoute>([
  ['claude', claudeCodeRoute],
  ['codex', codexRoute],
  ['copilot', ownVariableRoute('COPILOT_PROVIDER_BASE_URL')],
  ['kimi', ownVariableRoute('KIMI_MODEL_BASE_URL')],
  ['opencode', opencodeRoute],
  ['pi', piRoute],
  ['mini', miniSweAgentRoute],
  ['mini-extra', miniSweAgentRoute],
  ['mini-swe-agent', miniSweAgentRoute],
])

/** Reads the program's settings, or asks it for them, and writes nothing. Throws a `UserError` where they leave the upstream in doubt. */
export const routeOf = (program: string, invocation: AgentInvocation): AgentRoute =>
  (AGENTS.get(path.basename(program).replace(/\.(exe|cmd)$/i, '')) ?? variablesRoute)(invocation, program)
