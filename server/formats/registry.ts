import type { Importer } from './importer'
import { acm } from './importers/acm'
import { aider } from './importers/aider'
import { amp } from './importers/amp'
import { anthropic } from './importers/anthropic'
import { atif } from './importers/atif'
import { claudeCode } from './importers/claude-code'
import { cline } from './importers/cline'
import { codex } from './importers/codex'
import { codexExec } from './importers/codex-exec'
import { continueDev } from './importers/continue'
import { copilotCli } from './importers/copilot-cli'
import { cursor } from './importers/cursor'
import { droid } from './importers/droid'
import { geminiCli } from './importers/gemini-cli'
import { goose } from './importers/goose'
import { inspect } from './importers/inspect'
import { kimi } from './importers/kimi'
import { langfuse } from './importers/langfuse'
import { miniSweAgent } from './importers/mini-swe-agent'
import { nemoGym } from './importers/nemo-gym'
import { openai } from './importers/openai'
import { opencode, opencodeEvents } from './importers/opencode'
import { openhands } from './importers/openhands'
import { otel } from './importers/otel'
import { pi } from './importers/pi'
import { openclawTelemetry } from './importers/pi/telemetry'
import { pleat } from './importers/pleat'
import { qwenCode } from './importers/qwen-code'
import { requests } from './importers/requests'
import { scroll } from './importers/scroll'
import { sharegpt } from './importers/sharegpt'
import { sweAgent } from './importers/swe-agent'
import { tauBench } from './importers/tau-bench'

/** In the order of detection: the first that claims a file reads it, so the generic chat formats come last. */
export const IMPORTERS: readonly Importer[] = [
  pleat,
  // Formats of one producer.
  acm,
  sweAgent,
  miniSweAgent,
  tauBench,
  atif,
  // These have lines that look like Claude Code's.
  qwenCode,
  droid,
  cursor,
  claudeCode,
  codex,
  geminiCli,
  openhands,
  inspect,
  otel,
  scroll,
  pi,
  openclawTelemetry,
  opencode,
  opencodeEvents,
  copilotCli,
  codexExec,
  kimi,
  goose,
  continueDev,
  amp,
  cline,
  aider,
  nemoGym,
  langfuse,
  // Generic chat formats.
  requests,
  sharegpt,
  anthropic,
  openai,
]
