import { must } from '@/server/engine/control'
import type { Prepared } from '../../tokens/prepare'
import type { Turn } from '../../tokens/turns'
import type { Columns, Row } from '../columns'
import { yamlText } from '../files'
import type { Output, OutputContext, Totals } from '../output'
import {
  REWARD_COLUMNS,
  rewardsOf,
  SOURCE_COLUMNS,
  sourceOf,
  tableEncoder,
  type Setup,
  type Table,
} from '../table'

/** A string, which TRL parses. As a column of structs, each tool would get the others' fields as nulls. */
const toolsOf = ({ tools }: Turn): string => JSON.stringify(tools ?? [])

export const TURN_COLUMNS: Columns = {
  prompt: ['json'],
  completion: ['json'],
  tools: 'string',
  ...SOURCE_COLUMNS,
}
const PAIR_COLUMNS: Columns = {
  prompt: ['json'],
  chosen: ['json'],
  rejected: ['json'],
  tools: 'string',
  ...SOURCE_COLUMNS,
}

/** A row for each trained turn, since a `messages` column would train every assistant turn in it. */
export const turnRows = ({ example, turns }: Prepared): Row[] =>
  turns.map((turn) => ({
    prompt: turn.prompt,
    completion: [turn.reply],
    tools: toolsOf(turn),
    ...sourceOf(example, turn.message),
    ...(example.kind === 'grpo' && rewardsOf(example)),
  }))

function pairRows({ example, turns }: Prepared): Row[] {
  const [chosen, rejected] = [must(turns[0]), must(turns[1])]
  const replies = { chosen: [chosen.reply], rejected: [rejected.reply] }
  return [{ prompt: chosen.prompt, ...replies, tools: toolsOf(chosen), ...sourceOf(example) }]
}

export async function trlSetup(
  trainer: 'sft' | 'dpo',
  model: string | undefined,
  { rows }: Totals,
  more: object = {},
): Promise<Setup> {
  // `datasets` names a folder's data after the last part of its path, so "." does not load.
  const command = `trl ${trainer} --config trl.yaml --dataset_name "$PWD"${model ? '' : ' --model_name_or_path MODEL'}`
  const config = {
    model_name_or_path: model,
    output_dir: '../trained',
    max_length: null,
    ...more,
    per_device_train_batch_size: 1,
    gradient_accumulation_steps: 8,
    ...(rows.validation > 0 && {
      dataset_test_split: 'validation',
      eval_strategy: 'epoch',
      per_device_eval_batch_size: 1,
    }),
  }
  const comment = `Run in this folder: ${command}\nKeep max_length null: by default TRL cuts each row at 1,024 tokens.`
  return { command, files: { 'trl.yaml': await yamlText(config, comment) } }
}

function tableFor({ kind, model, note }: OutputContext): Table {
  switch (kind) {
    case 'sft':
      return {
        columns: TURN_COLUMNS,
        rows: turnRows,
        setup: (totals) => trlSetup('sft', model, totals, { completion_only_loss: true }),
      }
    case 'preference':
      return { columns: PAIR_COLUMNS, rows: pairRows, setup: (totals) => trlSetup('dpo', model, totals) }
    case 'grpo':
      return {
        columns: { ...TURN_COLUMNS, ...REWARD_COLUMNS },
        rows(prepared) {
          if (prepared.example.kind === 'grpo' && prepared.example.advantage < 0)
            note(
              'SFTTrainer ignores advantages, so there is no config for it. It would imitate the rollouts below their group’s mean',
            )
          return turnRows(prepared)
        },
      }
  }
}

export const trl: Output = {
  name: 'trl',
  title: 'TRL',
  description: 'Prompt and completion for SFTTrainer, a row for each trained turn, or pairs for DPOTrainer.',
  kinds: ['sft', 'preference', 'grpo'],
  containers: ['jsonl', 'parquet'],
  open: (context) => tableEncoder(context, tableFor(context)),
}
