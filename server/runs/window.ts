import { measure, type Log } from '@/server/engine/log'
import { windowOf, type Window } from '@/server/engine/simulation'
import { countTokens } from './prepare'

const windows = new WeakMap<Log, Window>()

/** The budget that Compare takes for a log. It is remembered, since every sample of a replay asks for it. */
export function windowOfLog(log: Log): Window {
  if (log.header.budget !== undefined) return { budget: log.header.budget, budgetFrom: 'log' }
  let window = windows.get(log)
  if (!window) windows.set(log, (window = windowOf(measure(log, countTokens))))
  return window
}
