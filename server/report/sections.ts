import { must } from '@/server/common/control'
import { compact, counted, dollars, fineDollars, percent, whole } from '@/server/common/figures'
import {
  compactionName,
  inLane,
  itemTitle,
  sizeOf,
  sizesText,
  spendingOf,
  unloggedText,
  type Compaction,
} from '@/server/engine/analysis'
import { BREAK_LABELS } from '@/server/engine/cache'
import { findingLabel, type Finding } from '@/server/engine/findings'
import { stepsNamed, textOf } from '@/server/engine/log'
import { markup, type Html } from './html'
import { callLink, linkTo, section, type Reported } from './reported'

const withCode = (message: string): Html =>
  markup`${message.split('`').map((piece, index) => (index % 2 ? markup`<code>${piece}</code>` : piece))}`

function finding(run: Reported, { kind, severity, call, message, evidence }: Finding): Html {
  const cited = evidence.map(
    ({ number, label, quote }) =>
      markup`<li class="line">${linkTo(run, number, label)}<code>${quote}</code></li>`,
  )
  return markup`<div class="finding">
<p><b>${findingLabel(kind)}</b><br><span class="${severity}">${severity}</span> <span class="muted">at</span> ${callLink(run, must(run.analysis.calls.find(({ position }) => position === call)))}</p>
<div><p>${withCode(message)}</p><ul>${cited}</ul></div></div>`
}

export const findingsSection = (run: Reported): Html =>
  section(
    'findings',
    'Findings',
    run.findings.length,
    run.findings.map((found) => finding(run, found)),
    'None of the checks found anything.',
  )

export function costSection(run: Reported): Html | undefined {
  const rows = spendingOf(run.analysis).map(
    ({ label, tokens, source, cost, share }) =>
      markup`<tr><td>${label}</td><td class="number">${whole(tokens, source)}</td><td class="number">${dollars(cost, 'estimated')}</td><td class="number">${percent(share, undefined, 0)}</td></tr>`,
  )
  if (rows.length === 0) return undefined
  return markup`<section id="cost"><h2>Where the cost went</h2><table><tr><th>Part</th><th class="number">Tokens</th><th class="number">Cost</th><th class="number">Share</th></tr>${rows}</table></section>`
}

export function breaksSection(run: Reported): Html {
  const { calls, totals } = run.analysis
  const rows = calls.flatMap((call) =>
    call.cacheBreak
      ? markup`<tr><td>${callLink(run, call)}</td><td>${BREAK_LABELS[call.cacheBreak.cause]}</td>
<td class="number">${whole(call.promptTokens, call.promptSource)}</td><td class="number">${whole(call.cachedTokens, call.cachedSource)}</td>
<td class="number">${whole(call.cacheBreak.lostTokens, call.cachedSource)}</td><td class="number">${fineDollars(call.cacheBreak.lostCost, 'estimated')}</td></tr>`
      : [],
  )
  const total =
    rows.length > 1 &&
    totals.breakCost !== undefined &&
    markup`<tr><th colspan="5">All breaks</th><td class="number">${dollars(totals.breakCost, 'estimated')}</td></tr>`
  const table = markup`<table><tr><th>Call</th><th>Cause</th><th class="number">Prompt, tokens</th><th class="number">Cached</th><th class="number">Lost</th><th class="number">Extra cost</th></tr>${rows}${total}</table>`
  return section(
    'breaks',
    'Cache breaks',
    rows.length,
    table,
    'No call is known to have lost its cached prefix.',
  )
}

function compaction(run: Reported, shown: Compaction): Html {
  const { event, span, removed, removedTokens, insertedTokens } = shown
  const replaced = removed.map((number) => {
    const { item } = must(run.outline.lives.get(number))
    return markup`<li class="line">${linkTo(run, number, itemTitle(run, item))}<code>${run.labels[number]}</code><span class="number muted">${whole(sizeOf(run, event.lane, [item]))}</span></li>`
  })
  const written = event.splices
    .flatMap(({ insert }) => insert)
    .flatMap((entry) => {
      const item = 'keep' in entry ? undefined : run.numbered[entry.id]
      if (!item || !('parts' in item)) return []
      return markup`${item.tag !== 'summary' && markup`<p class="muted">${item.tag ?? item.role}</p>`}<pre>${textOf(item.parts) || 'The log holds no readable text.'}</pre>`
    })
  const about = [
    event.cause,
    `${stepsNamed(span)}${inLane(run.skeleton, event.lane)}`,
    `prompt ${sizesText(shown, whole)} tokens`,
  ]
  const name = compactionName(shown).replace(/^./, (first) => first.toUpperCase())
  return markup`<h3 id="c${event.id}">${name}<span class="muted">${about.join(' · ')}</span></h3>
<div class="pair"><div tabindex="0"><p class="muted">What it replaced: ${compact(removedTokens, 'estimated')} tokens in ${counted(removed.length, 'message')}${unloggedText(shown.unloggedRemoved, removedTokens)}</p><ul>${replaced}</ul></div>
<div tabindex="0"><p class="muted">What the model got: ${compact(insertedTokens, 'estimated')} tokens${unloggedText(shown.unloggedInserted, insertedTokens)}</p>${written}${written.length === 0 && markup`<p class="muted">Nothing took their place.</p>`}${event.uncertain && markup`<p class="muted">${event.uncertain}</p>`}</div></div>`
}

export function compactionsSection(run: Reported): Html {
  const { compactions } = run.outline
  return section(
    'compactions',
    'Compactions',
    compactions.length,
    compactions.map((shown) => compaction(run, shown)),
    'Nothing was ever removed from the context.',
  )
}
