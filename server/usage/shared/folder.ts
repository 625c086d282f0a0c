import type { Header } from '@/server/engine/log'

/** Parallel sessions get a worktree each, inside the repository that they work on. */
const WORKTREE = /[/\\]\.(claude[/\\])?worktrees[/\\].*$/
/** The id of a SWE-bench task: `owner__repository-123`. */
const REPOSITORY_TASK = /^([\w.-]+)__([\w.-]+)-\d+$/

/** Where the agent was started, as Claude Code and Codex record it. */
export function workingDirectoryOf({ extra }: Header): string | undefined {
  const cwd = extra?.cwd
  return typeof cwd === 'string' && cwd !== '' ? cwd.replace(/(?<=[^:/\\])[/\\]$/, '') : undefined
}

/** The folder that a run worked in or, for a benchmark's task, its repository. */
export function folderOf(header: Header): string | undefined {
  const [, owner, repository] = REPOSITORY_TASK.exec(header.task ?? '') ?? []
  return owner ? `${owner}/${repository}` : workingDirectoryOf(header)?.replace(WORKTREE, '')
}
