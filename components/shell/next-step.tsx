'use client'

import { usePathname } from 'next/navigation'
import type { ReactNode } from 'react'
import { Link } from '../ui/link'
import styles from './next-step.module.css'
import { usePageQuery } from './page-state'
import { sectionOf } from './pages'

/** The link with which a page ends. */
export function NextStep({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <Link href={href} prefetch={false} className={styles.link}>
      <span className="muted">Next step:</span> {children} <span aria-hidden>→</span>
    </Link>
  )
}

type Offer = readonly [href: string, words: string]

const TO_DATA: Offer = ['/datasets', 'Make training data of the best runs']
const TO_RUNS: Offer = ['/runs', 'Open a run']

/** The overview, the table and a run's page have a step of their own, which depends on what they show. */
const STEPS: Readonly<Record<string, Offer>> = {
  '/rubrics': ['/queues', 'Grade runs in a queue'],
  '/queues': ['/datasets', 'Make training data of what was graded well'],
  '/proposals': ['/datasets', 'Make training data of the accepted edits'],
  '/datasets': ['/compare?view=tasks', 'Test the trained model on tasks'],
  '/bank': ['/bank?tab=trials', 'See whether the lessons helped'],
  '/jobs': TO_RUNS,
  '/settings': ['/compare?view=tasks', 'Run a model on tasks'],
  '/access': TO_RUNS,
}

function afterCompare(query: URLSearchParams): Offer {
  const view = query.get('view') ?? (query.has('ids') && !query.has('run') ? 'many' : 'run')
  if (view === 'tasks') return TO_DATA
  if (view !== 'many') return ['/compare?view=tasks', 'Prove a strategy on tasks, with a real model']
  const sameRuns = new URLSearchParams(query)
  sameRuns.set('view', 'sweep')
  return [`/compare?${sameRuns}`, 'Try strategies on these runs']
}

/** Under every page that has no step of its own. */
export function PageFooter(): ReactNode {
  const [section, query] = [sectionOf(usePathname()), usePageQuery()]
  const isDone = section === '/bank' && query.get('tab') === 'trials'
  const [href, words] =
    (section === '/compare' ? afterCompare(query) : isDone ? TO_DATA : STEPS[section]) ?? []
  return (
    href && (
      <footer className={styles.footer}>
        <NextStep href={href}>{words}</NextStep>
      </footer>
    )
  )
}
