import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import path from 'node:path'
import { freePort } from '@/scripts/testing/tools'
import { diskMegabytes } from './measure'
import { pythonFor } from './python'
import { Server } from './server'

export const SESSION_MEASURES = [
  'import until all is searchable, ms',
  'CPU time of that, ms',
  'the same folder again, ms',
  'store, MB',
  'first sessions in the overview from cold, ms',
] as const

export type SessionMeasure = (typeof SESSION_MEASURES)[number]

/** A tool that finds Claude Code's sessions by itself, in the home folder. */
export interface SessionTool {
  /** The program, and the arguments that come before any other. */
  command(): Promise<readonly [string, ...string[]]>
  settings(data: string): Record<string, string>
  importArgs(sessions: string): string[]
  serveArgs(port: number): string[]
  /** The route of its figures over all sessions, and how many sessions an answer counts. */
  readonly overview: string
  sessionsIn(answer: unknown): number
}

const python = pythonFor(['agentsview==0.46.1'], 'agentsview')

export const SESSION_TOOLS = {
  pleat: {
    command: async () => [process.execPath, path.join(import.meta.dirname, '../../dist/cli.js')],
    settings: (data) => ({ PLEAT_DATA_DIR: data }),
    importArgs: (sessions) => ['import', sessions],
    serveArgs: (port) => ['serve', '--found', '--port', `${port}`],
    overview: `/api/trpc/usage.overview?input=${encodeURIComponent('{}')}`,
    sessionsIn: (answer) => (answer as { result: { data: { runs: number } } }).result.data.runs,
  },
  agentsview: {
    command: async () => [path.join(path.dirname(await python()), 'agentsview')],
    settings: (data) => ({
      AGENTSVIEW_DATA_DIR: data,
      AGENTSVIEW_TELEMETRY_ENABLED: '0',
      AGENTSVIEW_NO_DAEMON: '1',
    }),
    importArgs: () => ['sync'],
    serveArgs: (port) => ['serve', '--port', `${port}`, '--no-browser', '--no-update-check'],
    overview:
      '/api/v1/usage/summary?from=2020-01-01&to=2030-01-01&timezone=UTC&include_one_shot=true&include_automated=true',
    sessionsIn: (answer) => (answer as { sessionCounts: { total: number } }).sessionCounts.total,
  },
} satisfies Record<string, SessionTool>

/** That of the child processes that have ended, from the fields cutime and cstime, which count hundredths. Linux only. */
function childrenCpuMs(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)?.split(' ') ?? []
  return 10 * (Number(fields[13]) + Number(fields[14]))
}

/** Gives a tool a new home folder that holds the sessions, and nothing else. */
async function inNewHome(
  tool: SessionTool,
  sessions: string,
  limitMs: number,
  use: (server: Server, start: (args: string[]) => void, data: string) => Promise<void>,
): Promise<void> {
  const [program, ...first] = await tool.command()
  const server = new Server(await freePort(), limitMs)
  try {
    const data = path.join(server.folder, 'data')
    mkdirSync(path.join(server.folder, '.claude'))
    symlinkSync(sessions, path.join(server.folder, '.claude', 'projects'))
    await use(server, (args) => server.start(program, [...first, ...args], tool.settings(data)), data)
  } finally {
    await server.remove()
  }
}

/** Takes each measure once. */
export async function measureSessions(
  tool: SessionTool,
  sessions: string,
  limitMs: number,
  note: (measure: SessionMeasure, value: number) => void,
): Promise<void> {
  const timed = async (measure: SessionMeasure, work: () => Promise<unknown>): Promise<void> => {
    const started = performance.now()
    await work()
    note(measure, performance.now() - started)
  }
  await inNewHome(tool, sessions, limitMs, async (server, start, data) => {
    const importAll = (): Promise<string> => (start(tool.importArgs(sessions)), server.output())
    const before = childrenCpuMs()
    await timed('import until all is searchable, ms', importAll)
    note('CPU time of that, ms', childrenCpuMs() - before)
    note('store, MB', diskMegabytes(data))
    await timed('the same folder again, ms', importAll)
  })
  await inNewHome(tool, sessions, limitMs, (server, start) =>
    timed('first sessions in the overview from cold, ms', () => {
      start(tool.serveArgs(server.port))
      return server.until(async () => {
        const response = await fetch(server.url + tool.overview, { signal: server.signal }).catch(
          () => undefined,
        )
        return response?.ok === true && tool.sessionsIn(await response.json()) > 0
      })
    }),
  )
}
