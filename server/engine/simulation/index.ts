// A recorded run under another strategy.
export { cluesOf, contentIn, type Clues } from './clues'
export { defaultsOf, listedWindows, windowOf } from './defaults'
export { withEarlierHistory } from './earlier-history'
export { fetchesOf, simulatedFigures } from './fetches'
export { figuresOf, type Figures } from './figures'
export { simulationInputOf } from './input'
export { madeKey, roughTokens, shownText, type MadeText } from './made-text'
export { MaskableLane, type PricedCall } from './maskable-lane'
export { REFERENCE_PRICE_NOTE, withReferencePrice } from './reference-price'
export { DEFAULT_BUDGET, type SimulateOptions, type Simulation, type SummaryRequest } from './result'
export { factsAtRisk, type FactAtRisk } from './risk'
export { Search } from './schedule'
export { CANNOT_KNOW, simulate, wantedSummaries, type WantedSummary } from './simulate'
export {
  assumedBudgetNotes,
  BUDGET_SOURCES,
  budgetNote,
  isAssumed,
  PRICE_SOURCES,
  priceNote,
  PROFILE_SOURCES,
  profileNote,
  termsNotes,
  termsOf,
  type Chosen,
  type RunDefaults,
  type SimulationTerms,
} from './terms'
export { summariserLanes } from './undo'
export { laneWindows, type Window } from './window'
