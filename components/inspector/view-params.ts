import {
  createParser,
  parseAsString,
  parseAsStringLiteral,
  useQueryStates,
  type UseQueryStatesReturn,
} from 'nuqs'
import { parseAsNumber } from '@/components/ui/number-param'
import { PROFILE_NAMES } from '@/server/engine/cache'
import type { LinkedEntry } from '@/server/runs/locate'

const LEFT_TABS = ['transcript', 'findings', 'calls', 'kernel', 'about'] as const
const MIDDLE_TABS = ['context', 'diff', 'treemap', 'request'] as const
const RIGHT_TABS = ['inject', 'grade', 'comments', 'replay', 'grpo'] as const

/** Two numbers in order, such as `4-19`. */
const parseAsInterval = createParser({
  parse(text) {
    const [from = NaN, to = NaN] = text.split('-').map(Number)
    return from >= 0 && from <= to ? { from, to } : null
  },
  serialize: ({ from, to }) => `${Number(from.toFixed(2))}-${Number(to.toFixed(2))}`,
  eq: (a, b) => a.from === b.from && a.to === b.to,
})

/** An entry's number and then its id, such as `42~msg_01`. A link that Pleat draws has the number alone. */
const parseAsEntry = createParser<LinkedEntry>({
  parse(text) {
    const [, number, id] = /^(\d{1,9})(?:~(.{1,1000}))?$/s.exec(text) ?? []
    return number === undefined ? null : { number: Number(number), id }
  },
  serialize: ({ number, id }) => (id === undefined ? `${number}` : `${number}~${id}`),
  eq: (a, b) => a.number === b.number && a.id === b.id,
})

/** All that makes up a view of a run, so that a link opens the same one. Defaults stay out of the URL. */
const PARAMS = {
  lane: parseAsString,
  /** The event number of the selected call. */
  call: parseAsEntry,
  /** The number of a message or an op to open in the transcript. */
  item: parseAsEntry,
  /** The event number of the compaction that is open beside its messages. */
  summary: parseAsEntry,
  /** Hides the future: the run is shown as it stood before the event at this position. */
  until: parseAsEntry,
  steps: parseAsInterval,
  zoom: parseAsInterval,
  x: parseAsStringLiteral(['calls', 'time'] as const).withDefault('calls'),
  by: parseAsStringLiteral(['kind', 'tool'] as const).withDefault('kind'),
  tab: parseAsStringLiteral(LEFT_TABS).withDefault('transcript'),
  pane: parseAsStringLiteral(MIDDLE_TABS).withDefault('context'),
  side: parseAsStringLiteral(RIGHT_TABS).withDefault('inject'),
  replay: parseAsStringLiteral(['step', 'shadow', 'continue'] as const).withDefault('step'),
  /** A setting, such as `mask:keep=4`, that the form of a replay starts with. */
  strategy: parseAsString,
  q: parseAsString.withDefault(''),
  trace: parseAsString.withDefault(''),
  profile: parseAsStringLiteral(PROFILE_NAMES),
  budget: parseAsNumber({ integer: true, min: 1 }),
  /** The id of a build whose recipe gives the GRPO tab its rules. */
  rules: parseAsString,
}

export const ENTRY_PARAMS = ['call', 'item', 'summary', 'until'] as const
type EntryParam = (typeof ENTRY_PARAMS)[number]

/** As the panes see it, with a number for each entry. */
export type ViewParams = Omit<UseQueryStatesReturn<typeof PARAMS>[0], EntryParam> &
  Readonly<Record<EntryParam, number | null>>
export type ViewChange = { readonly [Name in keyof ViewParams]?: ViewParams[Name] | null }

export const useViewAddress = (): UseQueryStatesReturn<typeof PARAMS> => useQueryStates(PARAMS)
