import { useMutation } from '@tanstack/react-query'
import { useRef, type ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { counted, whole } from '@/server/common/figures'
import type { Overview } from '@/server/usage/overview'
import type { RankedRemedy } from '@/server/usage/rank-remedies'
import { billText, FACTS_MEANING, SIMULATION_LIMIT } from '@/server/usage/shared/wording'
import styles from './overview.module.css'
import { Opens, Section, shareText } from './parts'

function Command({ text }: { text: string }): ReactNode {
  const code = useRef<HTMLElement>(null)
  const copy = useMutation({
    mutationFn: async () => {
      if (code.current) getSelection()?.selectAllChildren(code.current)
      // A page without TLS has no clipboard.
      await navigator.clipboard.writeText(text)
    },
  })
  return (
    <div className={styles.command}>
      <code ref={code}>{text}</code>
      <Button variant="quiet" onClick={() => copy.mutate()} onBlur={copy.reset}>
        {copy.isSuccess ? 'Copied' : copy.isError ? 'Press Ctrl C' : 'Copy'}
      </Button>
    </div>
  )
}

function Risk({ remedy: { id, risk, runs } }: { remedy: RankedRemedy }): ReactNode {
  const facts = risk.facts !== 0 && (
    <Opens figure={{ kind: 'remedy', id, of: 'risk' }} title={FACTS_MEANING}>
      {counted(Math.abs(risk.facts), `${risk.facts > 0 ? 'more' : 'fewer'} fact`)} at risk
    </Opens>
  )
  const dearer = risk.dearerRuns > 0 && (
    <Opens
      figure={{ kind: 'remedy', id, of: 'loss' }}
      title={`By over 2%, of the ${whole(runs)} that it changes`}
    >
      {counted(risk.dearerRuns, 'run')} dearer
    </Opens>
  )
  return (
    <span className={styles.risk}>
      {facts || 'No more facts at risk'}, {dearer || 'no run dearer'}.
    </span>
  )
}

/** One that would cost more has no command, since nobody should run it. */
function Remedy({ remedy }: { remedy: RankedRemedy }): ReactNode {
  const { id, title, how, saving, share, command, setting } = remedy
  const saves = saving > 0
  return (
    <li data-saves={saves}>
      <h3>{title}</h3>
      <span className={styles.effect}>
        <Opens figure={{ kind: 'remedy', id, of: 'saving' }}>
          {saves ? `saves ${billText(saving, 'estimated')}` : `costs ${billText(-saving, 'estimated')} more`}
        </Opens>
        <span className="muted number">{shareText(Math.abs(share))}</span>
      </span>
      <p>
        {how} {saves && <Risk remedy={remedy} />}
      </p>
      {saves && (command ? <Command text={command} /> : <p className={styles.setting}>{setting}</p>)}
    </li>
  )
}

export function Remedies({ overview }: { overview: Overview }): ReactNode {
  const { remedies, simulatedRuns, pendingRuns } = overview
  const status =
    pendingRuns > 0
      ? `Simulating: ${whole(simulatedRuns)} of ${counted(simulatedRuns + pendingRuns, 'run')} so far`
      : `Simulated on ${counted(simulatedRuns, 'run')}`
  return (
    <Section
      title="What would save most"
      aside={
        <span role="status" className={styles.note}>
          {status}
        </span>
      }
    >
      {remedies.length > 0 ? (
        <>
          <ol className={styles.remedies}>
            {remedies.map((remedy) => (
              <Remedy key={remedy.id} remedy={remedy} />
            ))}
          </ol>
          <p className={styles.note}>{SIMULATION_LIMIT}</p>
        </>
      ) : (
        <p className={styles.blank}>
          {pendingRuns > 0
            ? 'Pleat tries masking, earlier compaction, other cache lifetimes and fewer tools on each run. It starts once the runs are in.'
            : 'Masking, earlier compaction, other cache lifetimes and fewer tools would change nothing in these runs.'}
        </p>
      )}
    </Section>
  )
}
