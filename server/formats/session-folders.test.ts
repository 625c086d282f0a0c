import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { admitsSessions, findSessionFolders, openSessions } from './session-folders'

function homeWith(paths: string[]) {
  const home = mkdtempSync(join(tmpdir(), 'pleat-home-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  for (const path of paths) {
    mkdirSync(dirname(join(home, path)), { recursive: true })
    writeFileSync(join(home, path), '{}')
  }
  return home
}

const SESSIONS = [
  '.claude/projects/-app/s1.jsonl',
  '.claude/projects/-app/s1/subagents/agent-a.jsonl',
  '.codex/archived_sessions/rollout-0.jsonl',
  '.codex/sessions/2026/01/02/rollout-1.jsonl',
  '.gemini/tmp/app/chats/session-1.json',
  '.openhands/conversations/c1/events/event-00000-a.json',
  '.pi/agent/sessions/--app--/2026_a.jsonl',
  '.openclaw/agents/main/sessions/a.jsonl',
  '.openclaw/agents/main/sessions/b.jsonl.reset.2026',
  '.local/share/opencode/opencode.db',
  '.local/share/opencode/opencode.db-wal',
  '.local/share/goose/sessions/sessions.db',
  '.local/share/amp/threads/T-1.json',
  '.copilot/session-state/a/events.jsonl',
  '.qwen/projects/-app/chats/a.jsonl',
  '.factory/sessions/-app/a.jsonl',
  '.cursor/projects/app/agent-transcripts/a/a.jsonl',
  '.kimi-code/sessions/wd/a/agents/main/wire.jsonl',
  '.kimi/sessions/wd/a/context.jsonl',
  '.continue/sessions/a-b.json',
  '.cline/data/sessions/a/a.messages.json',
  '.config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1/api_conversation_history.json',
  '.config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/1/ui_messages.json',
]
const OTHERS = [
  '.claude/.credentials.json',
  '.claude/projects/-app/memory/MEMORY.md',
  '.codex/auth.json',
  '.codex/history.jsonl',
  '.gemini/oauth_creds.json',
  '.gemini/tmp/app/logs.json',
  '.openhands/conversations/c1/base_state.json',
  '.pi/agent/auth.json',
  '.openclaw/agents/main/agent/auth-profiles.json',
  '.openclaw/agents/main/sessions/a.trajectory.jsonl',
  '.local/share/opencode/auth.json',
  '.cursor/projects/app/mcp-auth.json',
  '.continue/sessions/sessions.json',
  '.cline/data/secrets.json',
  '.config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json',
]

it('finds the session files of each agent, and nothing that lies beside them', async () => {
  const home = homeWith([...SESSIONS, ...OTHERS])
  const found = await findSessionFolders({ home, env: {}, platform: 'linux' })
  const files = (await Promise.all(found.map(openSessions))).flat()
  expect(files.map(({ path }) => relative(home, path)).sort()).toEqual(SESSIONS.toSorted())
  const codex = found.find(({ agent }) => agent === 'Codex')!
  expect(codex).toMatchObject({ format: 'codex', fileCount: 2, bytes: 4 })
  expect(admitsSessions(codex)(join(home, '.codex/log'), true)).toBe(false)

  const [rollout] = await openSessions(codex)
  expect(await rollout!.neighbours.file('../auth.json')).toBeUndefined()
  expect(await rollout!.neighbours.under('..')).toHaveLength(2)
})

it('looks where an agent’s variable points, and leaves out a folder with no session', async () => {
  const home = homeWith(['work/projects/-app/s1.jsonl', '.claude/projects/-app/s2.jsonl', ...OTHERS])
  const env = { CLAUDE_CONFIG_DIR: join(home, 'work') }
  const found = await findSessionFolders({ home, env, platform: 'linux' })
  expect(found.map(({ path }) => path)).toEqual([join(home, 'work/projects')])
})
