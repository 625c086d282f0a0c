import { NONE, type Facet, type Figure } from '@/server/runs/shared/run-query'

export const FACET_TITLES: Record<Facet, string> = {
  outcome: 'Outcome',
  model: 'Model',
  tag: 'Tag',
  format: 'Format',
  agent: 'Agent',
  folder: 'Folder',
  task: 'Task',
}

export const FIGURE_TITLES: Record<Figure, string> = {
  modelCalls: 'Calls',
  toolCalls: 'Tool calls',
  peakTokens: 'Peak tokens',
  promptTokens: 'Prompt tokens',
  cacheHitRate: 'Cache hit rate',
  cacheBreaks: 'Cache breaks',
  compactions: 'Compactions',
  findings: 'Findings',
  cost: 'Cost',
  reward: 'Reward',
}

export function valueTitle(facet: Facet, value: string): string {
  if (value === NONE) return facet === 'tag' ? 'untagged' : `unknown ${facet}`
  if (facet === 'outcome') return { success: 'solved', failure: 'failed' }[value] ?? value
  return value || '(empty)'
}
