import { useQuery } from '@tanstack/react-query'
import { useMemo, useState, type ReactNode } from 'react'
import { Ticked } from '@/components/inspector/content/ticked'
import { useSkeleton } from '@/components/inspector/queries'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { compact, whole } from '@/server/common/figures'
import { analyse, callName, sentenceCase } from '@/server/engine/analysis'
import { BREAK_LABELS } from '@/server/engine/cache'
import { SEVERITIES } from '@/server/engine/findings'
import { callsBehind } from '@/server/usage/shared/bill-figure'
import type { BillFigure } from '@/server/usage/shared/shown-figure'
import styles from './behind.module.css'

const FIRST_LINES = 5
const MORE_LINES = 50

interface CallLine {
  readonly href: string
  readonly title: string
  readonly about: ReactNode
  readonly value?: string
}

function CallLines({ lines }: { lines: readonly CallLine[] }): ReactNode {
  const [shown, setShown] = useState(FIRST_LINES)
  return (
    <ul className={styles.calls}>
      {lines.slice(0, shown).map(({ href, title, about, value }, index) => (
        <li key={index}>
          <Link href={href} prefetch={false}>
            {title}
          </Link>
          <span className="muted spacer">{about}</span>
          <span className="number">{value}</span>
        </li>
      ))}
      {lines.length > shown && (
        <li>
          <Button variant="quiet" onClick={() => setShown(shown + MORE_LINES)}>
            {whole(lines.length - shown)} more
          </Button>
        </li>
      )}
    </ul>
  )
}

/** The browser analyses the run's skeleton, as its own page does, so the server reads no log for this. */
export function BilledCalls({
  id,
  figure,
  format,
}: {
  id: string
  figure: BillFigure
  format: (value: number) => string
}): ReactNode {
  const { data: skeleton, error } = useSkeleton(id)
  const { data: prices, error: pricesError } = useQuery(useTRPC().prices.forRun.queryOptions({ id }))
  const analysis = useMemo(() => skeleton && prices && analyse(skeleton, { prices }), [skeleton, prices])
  if (error ?? pricesError) return <ErrorNotice error={error ?? pricesError} />
  if (!skeleton || !analysis) return <Loading what="calls" />
  const lines = callsBehind(skeleton, analysis, figure).map(({ call, value }) => ({
    href: `/runs/${id}?call=${call.position}`,
    title: sentenceCase(callName(skeleton, call)),
    about: `${compact(call.promptTokens, call.promptSource)} tokens in the prompt${
      call.cacheBreak ? `, and a break: ${BREAK_LABELS[call.cacheBreak.cause]}` : ''
    }`,
    ...(figure.of !== 'calls' && { value: format(value) }),
  }))
  return <CallLines lines={lines} />
}

export function FoundCalls({ id, kind }: { id: string; kind: string }): ReactNode {
  const { data, error } = useQuery(useTRPC().findings.list.queryOptions({ id }))
  if (!data) return error ? <ErrorNotice error={error} /> : <Loading what="findings" />
  const lines = data
    .filter((finding) => finding.kind === kind)
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .map(({ call, severity, message }) => ({
      href: `/runs/${id}?call=${call}&tab=findings`,
      title: sentenceCase(severity),
      about: <Ticked text={message} />,
    }))
  return <CallLines lines={lines} />
}
