import { carry } from '@/server/engine/edits/rebase'
import type { CallEvent, Event, MessageEvent } from '@/server/engine/events'
import type { Full } from '@/server/engine/fold'
import type { Rendered } from '@/server/engine/render'
import { laneRules } from '@/server/engine/request'
import type { Trajectory } from '@/server/engine/trajectory'
import { releasesOf, type Release } from '@/server/inference/backend'
import { auxiliary } from './auxiliary'
import type { Caller } from './caller'
import { budgetOf, type Regime } from './setup'
import { Stage } from './stage'
import { StageView } from './stage-view'
import { Steering } from './steering'

/** A call of a log, with the context that it has under a strategy. */
export interface Posed {
  readonly call: CallEvent
  readonly position: number
  readonly step: number
  readonly reply: MessageEvent
  readonly context: Rendered
  readonly released: readonly Release[]
}

const isOp = ({ kind }: Event): boolean => kind === 'replace' || kind === 'mask' || kind === 'release'

/**
 * The context of each call that wrote a step of a lane, keeping to the log's actions. The strategy acts on top of
 * the log's own ops, which are cut down to what it has left. `caller` writes its summaries.
 */
export async function* contextsOf(
  log: Trajectory,
  lane: string,
  regime: Regime,
  caller: Caller,
): AsyncGenerator<Posed> {
  const first = log.events.findIndex((event) => event.lane === lane)
  if (first < 0) return
  const stage = new Stage(log, first, lane, laneRules(log, lane), 'shadow')
  const view = new StageView(stage, budgetOf(regime, log), log)
  const steering = new Steering(
    stage,
    view,
    regime.configured,
    auxiliary(stage, caller, 'Summariser'),
    regime.lessons,
  )
  const replies = new Map(
    log.events.flatMap((event) => (event.kind === 'message' ? [[event.id, event] as const] : [])),
  )
  for (const [position, event] of log.events.entries()) {
    if (position < first) continue
    if (event.lane !== lane) {
      // Another lane may have forked from a context that the strategy has changed, so its events only hold their numbers.
      stage.write({ kind: 'call', id: event.id, lane: event.lane, status: 'ok' })
      continue
    }
    const reply = event.kind === 'call' && event.origin !== 'inherited' && replies.get(event.reply ?? '')
    if (reply) {
      const context = stage.render(await steering.prepare(event.transient))
      view.transient = []
      yield {
        call: event,
        position,
        step: stage.step + 1,
        reply,
        context,
        released: releasesOf(stage.events, lane),
      }
    }
    const fitted = isOp(event) ? carry<Full, Event>(event, stage.context, new Map(), new Set()) : event
    if (fitted) stage.write(fitted.kind === 'message' ? steering.noted(fitted) : fitted)
  }
}
