import { logOf } from '@/server/engine/curriculum/example'
import type { Prepared } from '../../tokens/prepare'
import type { Columns, Row } from '../columns'
import type { Output } from '../output'
import { SOURCE_COLUMNS, sourceOf, tableEncoder } from '../table'

const COLUMNS: Columns = {
  problem: 'string',
  rollout: 'string',
  piece: 'int32',
  stage: 'string',
  tools: 'string',
  messages: ['json'],
  reward: 'float64',
  advantage: 'float64',
  weight: 'float64',
  ...SOURCE_COLUMNS,
}

function rows({ example }: Prepared): Row[] {
  if (example.kind === 'preference') throw new Error('A pair is not a piece')
  const turns = new Map(example.turns.map((turn) => [turn.message, turn]))
  const messages = example.messages.map((message, index) => {
    const turn = turns.get(index)
    const maskReason = turn?.masks.map(({ filter }) => filter).join(', ') || null
    return { ...message, train: turn?.train ?? false, maskReason }
  })
  const rewarded = example.kind === 'grpo' ? example : undefined
  return [
    {
      problem: example.source.task,
      rollout: logOf(example),
      piece: example.piece,
      stage: example.kind === 'sft' ? example.category : 'grpo',
      tools: JSON.stringify(example.tools ?? []),
      messages,
      reward: rewarded?.reward ?? null,
      advantage: rewarded?.advantage ?? null,
      weight: rewarded?.weight ?? null,
      ...sourceOf(example),
    },
  ]
}

export const sweMem: Output = {
  name: 'swe-mem',
  title: 'Pieces with masks',
  description:
    'A row for each piece, with each message marked as trained or not, and its advantage and weight.',
  kinds: ['sft', 'grpo'],
  containers: ['jsonl', 'parquet'],
  takesImages: true,
  open: (context) => tableEncoder(context, { columns: COLUMNS, rows }),
}
