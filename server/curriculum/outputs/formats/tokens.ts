import type { Prepared } from '../../tokens/prepare'
import { lossMask } from '../../tokens/sequences'
import type { Columns, Row } from '../columns'
import type { Output } from '../output'
import { REWARD_COLUMNS, rewardsOf, SOURCE_COLUMNS, sourceOf, tableEncoder } from '../table'
import { trlSetup } from './trl'

const NO_LOSS = -100
const COLUMNS: Columns = { input_ids: ['int32'], labels: ['int32'], loss_mask: ['int8'], ...SOURCE_COLUMNS }

function* rows({ example, sequences }: Prepared): Generator<Row> {
  const rewards = example.kind === 'grpo' && rewardsOf(example)
  for (const sequence of sequences) {
    const mask = lossMask(sequence)
    yield {
      input_ids: Array.from(sequence.ids),
      labels: Array.from(sequence.ids, (id, index) => (mask[index] ? id : NO_LOSS)),
      loss_mask: Array.from(mask),
      ...sourceOf(example, sequence.ranges.at(-1)?.message),
      ...rewards,
    }
  }
}

export const tokenIds: Output = {
  name: 'tokens',
  title: 'Token ids',
  description: "Token ids, labels and a loss mask under the named model's chat template. TRL reads them too.",
  kinds: ['sft', 'grpo'],
  containers: ['parquet', 'jsonl'],
  needsTokenizer: true,
  open: (context) =>
    tableEncoder(
      context,
      context.kind === 'grpo'
        ? { columns: { ...COLUMNS, ...REWARD_COLUMNS }, rows }
        : { columns: COLUMNS, rows, setup: (totals) => trlSetup('sft', context.model, totals) },
    ),
}
