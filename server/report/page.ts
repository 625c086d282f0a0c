import { toSvg } from '@/server/charts/svg'
import { timelineModel } from '@/server/charts/timeline/model'
import { sceneOf } from '@/server/charts/timeline/scene'
import { compact } from '@/server/common/figures'
import { headlineOf, profiled, recallsOf, type Settings } from '@/server/engine/analysis'
import { findingLabel, type Finding } from '@/server/engine/findings'
import { labelsOf, numbering, outcomeText, type Log, type Skeleton } from '@/server/engine/log'
import { laneWindows, listedWindows } from '@/server/engine/simulation'
import { markup, trusted, type Html } from './html'
import { redacted } from './redacted'
import type { Reported } from './reported'
import { breaksSection, compactionsSection, costSection, findingsSection } from './sections'
import { STYLE } from './style'
import { transcriptSection } from './transcript'

/** The browser enforces what the escaping already ensures: no script runs, and nothing is fetched. */
const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

export interface ReportSource {
  readonly name: string
  readonly trajectory: Log
  readonly skeleton: Skeleton
  readonly findings: readonly Finding[]
  readonly settings?: Settings
  readonly keepCredentials?: boolean | undefined
  /** Says which credentials are not shown. */
  readonly replaced?: string | undefined
}

function header(run: Reported, { profile }: Settings = {}): Html {
  const {
    name,
    trajectory,
    skeleton: { budget },
  } = run
  const { model, agent, task, fidelity, outcome, caveats = [] } = trajectory.header
  const { calls, peak, hits, breaks, compactions, cost } = headlineOf(run)
  const figures = [
    ['calls', calls],
    budget ? ['peak / budget', `${peak} / ${compact(budget)}`] : ['peak', peak],
    ['cache hits', hits],
    ['breaks', breaks],
    ['compactions', compactions],
    ['cost', cost],
  ]
  return markup`<header><div><p class="muted">${[model, agent, task, `context ${fidelity}`, profile && `cache profile ${profile.label}`].filter(Boolean).join(' · ')}</p><h1>${name}</h1></div>
<dl>${outcome && markup`<div><dt>outcome</dt><dd class="${outcome}">${outcomeText(trajectory.header)}</dd></div>`}${figures.map(([term, value]) => markup`<div><dt>${term}</dt><dd>${value}</dd></div>`)}</dl></header>
${caveats.length > 0 && markup`<p class="note">${caveats.join(' ')}</p>`}`
}

/** That of the main lane, unless the agent made no call there. */
function timeline(run: Reported): Html | undefined {
  const { calls } = run.analysis
  const main = run.skeleton.lanes.find(({ kind }) => kind === 'main')?.id
  const lane = (calls.find(({ event }) => event.lane === main) ?? calls[0])?.event.lane
  if (lane === undefined) return undefined
  const scene = sceneOf(timelineModel(run, { lane, recalls: recallsOf(run.trajectory) }), {
    width: 1200,
    height: 360,
    budget: run.skeleton.budget,
    window: laneWindows(run.skeleton, listedWindows(run.skeleton), calls)[lane],
    findings: run.findings.map(({ call, kind }) => ({ call, label: findingLabel(kind).toLowerCase() })),
  })
  return trusted(toSvg(scene, 'page', 'The size of the prompt at each call, by kind of content'))
}

/** One HTML file that needs nothing else, and holds no script. */
export function reportPage(source: ReportSource): string {
  const { name, trajectory, skeleton, findings, settings, replaced } = source.keepCredentials
    ? source
    : redacted(source)
  const profile = profiled(skeleton, settings)
  const run = {
    ...profile,
    name,
    trajectory,
    findings,
    numbered: numbering(trajectory),
    labels: labelsOf(trajectory),
  }
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<title>${name} · Pleat report</title><style>${trusted(STYLE)}</style></head>
<body>${header(run, settings)}${replaced && markup`<p class="note">${replaced}</p>`}
<nav><a href="#findings">Findings</a><a href="#breaks">Cache breaks</a><a href="#compactions">Compactions</a><a href="#transcript">Transcript</a></nav>
<main>${[timeline(run), costSection(run), findingsSection(run), breaksSection(run), compactionsSection(run), transcriptSection(run)]}</main>
<footer class="muted">Written by Pleat. A figure with ~ is an estimate, and — is unknown.</footer></body></html>
`.source.toWellFormed()
}
