import type { Header } from '@/server/engine/log'
import { defined, parsed, record } from '../chat/json'
import type { Run } from '../shared/run'
import { nameFrom } from '../threads/naming'
import type { Thread, ThreadEntry } from '../threads/thread'
import { writeThreads, type ThreadWriter } from '../threads/write'
import type { Transcript } from './transcript'

/** What is the same in all the runs of a producer. */
export interface Producer {
  readonly format: string
  readonly agent: string
  /** What its logs leave out, to follow "… does not log". */
  readonly lacks?: string
}

/** An agent puts these ahead of what the user typed, or around it. */
const ADDED =
  /^\s*<(system[-_]reminder|current_datetime|timestamp|environment_details|git-context)>.*?<\/\1>/s
const WRAPPER = /<(user_query|task|user_message|user_input)\b[^>]*>(.*?)<\/\1>/s

function titleIn(prompt: string): string | undefined {
  let typed = WRAPPER.exec(prompt.slice(0, 20_000))?.[2] ?? prompt
  while (ADDED.test(typed)) typed = typed.replace(ADDED, '')
  return nameFrom(typed)
}

const titleOf = ({ header, prompts }: Transcript): string | undefined =>
  nameFrom(header.name) ?? prompts.map(titleIn).find(Boolean)

/** A shorter argument, such as an agent's type, could be in any prompt. */
const SHORTEST_TASK = 20

/** The call that the sub-agent names or that has its key as its id, or whose result names it, or that gave it its task. */
function startOf(
  parent: Transcript,
  key: string,
  { prompts, startedBy }: Transcript,
): ThreadEntry | undefined {
  // Files of sub-agents are all lanes of the main one, so the call may be in another of them.
  const named =
    startedBy === undefined
      ? undefined
      : [parent, ...parent.lanes.values()].map((each) => each.delegations.get(startedBy)).find(Boolean)
  const { delegations } = parent
  const calls = [...delegations.values()]
  const isTask = (value: unknown): boolean =>
    typeof value === 'string' && value.length >= SHORTEST_TASK && prompts.some((said) => said.includes(value))
  return (
    named ??
    delegations.get(key) ??
    calls.find(({ result }) =>
      result
        ?.slice(0, 500)
        .split(/[^\w-]+/)
        .includes(key),
    ) ??
    calls.find((call) => Object.values(record(parsed(call.arguments))).some(isTask))
  )?.entry
}

function familyOf(parent: Transcript, starts: Map<Thread, Partial<Thread>>): Transcript[] {
  // In order of key, since the files of sub-agents may be read in any order.
  const lanes = [...parent.lanes].sort(([a], [b]) => (a < b ? -1 : 1))
  return [
    parent,
    ...lanes.flatMap(([key, lane]) => {
      const { name = titleOf(lane) ?? 'Sub-agent', start = startOf(parent, key, lane) } = lane.thread
      starts.set(lane.thread, { name, start })
      return familyOf(lane, starts)
    }),
  ]
}

/** The run so far. It leaves the transcript as it was, so that more can be written. */
export function finishRun(
  main: Transcript,
  { format, agent, lacks }: Producer,
  fileName: string,
  threadWriter?: ThreadWriter,
): Run {
  const worked = new Map<Thread, Partial<Thread>>()
  const family = familyOf(main, worked)
  const caveats = new Map(family.flatMap((each) => [...each.caveats]))
  const { agent: writer = agent } = main.header
  const header: Header = {
    ...defined(main.header),
    name: titleOf(main) ?? fileName,
    format,
    agent: writer,
    fidelity: [...caveats.values()].includes('gap') ? 'partial' : 'rebuilt',
    caveats: [...(lacks ? [`${writer} does not log ${lacks}.`] : []), ...caveats.keys()],
  }
  const given = [...worked.keys()].map(
    (thread) => [thread, { name: thread.name, start: thread.start }] as const,
  )
  for (const [thread, fields] of worked) Object.assign(thread, fields)
  try {
    return writeThreads(
      family.map(({ thread }) => thread),
      header,
      threadWriter,
    )
  } finally {
    for (const [thread, fields] of given) Object.assign(thread, fields)
  }
}
