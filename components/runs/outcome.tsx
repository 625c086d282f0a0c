import { useMutation, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useMay } from '@/components/access/role'
import { useTRPC } from '@/components/trpc'
import { OutcomeBadge } from '@/components/ui/badge'
import { Menu, MenuItem, MenuNote } from '@/components/ui/menu'
import { verdictsOf } from '@/server/engine/edits'
import {
  outcomeSourceOf,
  SOURCE_WORDS,
  type Header,
  type OutcomeSource,
  type OutcomeVerdict,
} from '@/server/engine/log'
import type { OutcomeChoice } from '@/server/runs/outcomes'
import { useCommands } from '../ui/commands'
import styles from './outcome.module.css'

export const OUTCOME_ACTIONS: readonly (readonly [OutcomeChoice, string])[] = [
  ['success', 'Mark as solved'],
  ['failure', 'Mark as failed'],
  ['none', 'Mark as having no outcome'],
  ['reset', 'Take back what was set by hand'],
]

const SHORT_WORDS: Readonly<Record<OutcomeSource, string>> = {
  person: 'by hand',
  tests: 'by tests',
  log: 'in the log',
  model: 'by a model',
}

/** Such as "Failed, from tests (report.json)". */
function verdictText({ source, outcome, reward, by }: OutcomeVerdict): string {
  const unjudged = reward === undefined ? 'No outcome' : `Reward ${reward}`
  const said = outcome ? { success: 'Solved', failure: 'Failed' }[outcome] : unjudged
  return `${said}, ${SOURCE_WORDS[source]}${by ? ` (${by})` : ''}`
}

interface Shown {
  readonly outcome: string | null | undefined
  readonly source: OutcomeSource | null | undefined
}

/** An outcome with its source beside it. */
export function SourcedOutcome({ outcome, source, none }: Shown & { none: ReactNode }): ReactNode {
  return (
    <span className={styles.outcome}>
      {outcome ? <OutcomeBadge outcome={outcome} /> : none}
      {source && ' '}
      {source && (
        <span className="muted" title={SOURCE_WORDS[source]}>
          {SHORT_WORDS[source]}
        </span>
      )}
    </span>
  )
}

/** The outcome of a run or a branch. It opens to what each source says and, for a teacher, to setting it by hand. */
export function OutcomeMenu({ id, header }: { id: string; header: Omit<Header, 'extra'> }): ReactNode {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const mayWrite = useMay('teacher')
  const { mutate, error } = useMutation(
    trpc.runs.setOutcome.mutationOptions({
      onSuccess: () =>
        Promise.all([
          queryClient.invalidateQueries(trpc.runs.get.pathFilter()),
          queryClient.invalidateQueries(trpc.table.pathFilter()),
        ]),
    }),
  )
  const source = outcomeSourceOf(header)
  const verdicts = verdictsOf(header)
  const actions = (mayWrite ? OUTCOME_ACTIONS : [])
    .filter(([choice]) => choice !== 'reset' || source === 'person')
    .filter(([choice]) => choice !== 'none' || header.outcome !== undefined)
    .filter(([choice]) => choice !== header.outcome || source !== 'person')
    .map(([outcome, title]) => ({ title, run: () => mutate({ id, outcome }) }))
  useCommands('Outcome', actions)
  if (verdicts.length + actions.length === 0) return null

  const none = <span className="muted">no outcome</span>
  return (
    <span className={styles.control} role="group" aria-label="Outcome">
      <Menu variant="quiet" label={<SourcedOutcome outcome={header.outcome} source={source} none={none} />}>
        {verdicts.length > 0 && (
          <MenuNote>
            {verdicts.map((verdict) => (
              <div key={verdict.source} className={styles.verdict} data-counts={verdict.source === source}>
                {verdictText(verdict)}
              </div>
            ))}
          </MenuNote>
        )}
        {actions.map(({ title, run }) => (
          <MenuItem key={title} onClick={run}>
            {title}
          </MenuItem>
        ))}
      </Menu>
      {error && (
        <span role="alert" className={styles.error}>
          Not saved. {error.message}
        </span>
      )}
    </span>
  )
}
