import { BREAK_LABELS } from '@/server/engine/cache/breaks'
import { compact, counted, dollars, percent, whole } from '@/server/engine/figures'
import { findingLabel, type Finding } from '@/server/engine/findings/finding'
import { textOf } from '@/server/engine/message'
import { reductionOf, type Compaction } from '@/server/engine/outline'
import type { Prices } from '@/server/engine/prices'
import { spendingOf } from '@/server/engine/spending'
import { spanText } from '@/server/engine/steps'
import { compactionName } from '@/server/engine/timeline/model'
import { markup, type Html } from './html'
import { callLink, inLane, linkTo, section, stepsOf, type Reported } from './reported'

const withCode = (message: string): Html =>
  markup`${message.split('`').map((piece, index) => (index % 2 ? markup`<code>${piece}</code>` : piece))}`

function finding(run: Reported, { kind, severity, lane, call, message, evidence }: Finding): Html {
  const cited = evidence.map(
    ({ number, label, quote }) =>
      markup`<li class="line">${linkTo(run, number, label)}<code>${quote}</code></li>`,
  )
  return markup`<div class="finding">
<p><b>${findingLabel(kind)}</b><br><span class="${severity}">${severity}</span> <span class="muted">at</span> ${callLink(run, call, lane)}</p>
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

export function costSection(run: Reported, prices: Prices | undefined): Html | undefined {
  const rows = spendingOf(run, prices).map(
    ({ label, tokens, cost, share }) =>
      markup`<tr><td>${label}</td><td class="number">${whole(tokens, run.analysis.totals.cachedSource)}</td><td class="number">${dollars(cost, 'estimated')}</td><td class="number">${percent(share, undefined, 0)}</td></tr>`,
  )
  if (rows.length === 0) return undefined
  return markup`<section id="cost"><h2>Where the cost went</h2><table><tr><th>Part</th><th class="number">Tokens</th><th class="number">Cost</th><th class="number">Share</th></tr>${rows}</table></section>`
}

export function breaksSection(run: Reported): Html {
  const rows = run.analysis.calls.flatMap(({ event, position, own, cacheBreak, ...call }) =>
    own && cacheBreak
      ? markup`<tr><td>${callLink(run, position, event.lane)}</td><td>${BREAK_LABELS[cacheBreak.cause]}</td>
<td class="number">${whole(call.promptTokens, call.promptSource)}</td><td class="number">${whole(call.cachedTokens, call.cachedSource)}</td>
<td class="number">${whole(cacheBreak.lostTokens, call.cachedSource)}</td><td class="number">${dollars(cacheBreak.lostCost, 'estimated')}</td></tr>`
      : [],
  )
  const table = markup`<table><tr><th>Call</th><th>Cause</th><th class="number">Prompt, tokens</th><th class="number">Cached</th><th class="number">Lost</th><th class="number">Cost of the loss</th></tr>${rows}</table>`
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
    const item = run.outline.lives.get(number)?.item
    const name =
      item?.role === 'assistant'
        ? `step ${stepsOf(run, number)}`
        : (item?.tag ?? (item?.role === 'tool' ? 'result' : item?.role))
    return markup`<li class="line">${linkTo(run, number, name)}<code>${run.labels[number]}</code><span class="number muted">${compact(item?.tokens)}</span></li>`
  })
  const written = event.splices
    .flatMap(({ insert }) => insert)
    .flatMap((entry) => {
      const item = 'keep' in entry ? undefined : run.numbered[entry.id]
      if (!item || !('parts' in item)) return []
      return markup`<p class="muted">${item.tag ?? item.role}</p><pre>${textOf(item.parts) || 'The log holds no readable text.'}</pre>`
    })
  const sizes = `${compact(removedTokens, 'estimated')} → ${compact(insertedTokens, 'estimated')} tokens`
  const about = [
    event.cause,
    `steps ${spanText(span)}${inLane(run, event.lane)}`,
    sizes,
    `${percent(reductionOf(shown), undefined, 0)} saved`,
  ]
  const name = compactionName(shown).replace(/^./, (first) => first.toUpperCase())
  return markup`<h3 id="c${event.id}">${name}<span class="muted">${about.join(' · ')}</span></h3>
<div class="pair"><div tabindex="0"><p class="muted">${counted(removed.length, 'item')} replaced</p><ul>${replaced}</ul></div>
<div tabindex="0">${written}${written.length === 0 && markup`<p class="muted">Nothing took their place.</p>`}${event.uncertain && markup`<p class="muted">${event.uncertain}</p>`}</div></div>`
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
