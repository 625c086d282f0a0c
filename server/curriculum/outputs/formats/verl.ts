import { yamlText } from '../files'
import type { Output } from '../output'
import { roomFor, tableEncoder } from '../table'
import { TURN_COLUMNS, turnRows } from './trl'

/** Follows the contract of `MultiTurnSFTDataset` in verl 0.9. */
const DATASET_CLASS = `"""A data set for verl's SFT trainer that puts the loss on each row's completion alone.

verl's own class trains every assistant message of a row, and so would train the turns that Pleat masked.
"""
import json
import os

import pyarrow.parquet
import torch


def parquet_rows(path):
    table = pyarrow.parquet.read_table(path, columns=["prompt", "completion", "tools"])

    def read(index):
        row = table.slice(index, 1).to_pylist()[0]
        return {**row, **{name: [json.loads(text) for text in row[name]] for name in ("prompt", "completion")}}

    return read, range(len(table))


def jsonl_rows(path):
    offsets = [0]
    with open(path, "rb") as file:
        for line in file:
            offsets.append(offsets[-1] + len(line))

    def read(offset):
        with open(path, "rb") as file:
            file.seek(offset)
            return json.loads(file.readline())

    return read, offsets[:-1]


class PleatDataset(torch.utils.data.Dataset):
    def __init__(self, parquet_files, tokenizer, config, processor=None, max_samples=-1):
        self.tokenizer = tokenizer
        self.max_length = config["max_length"]
        self.padded = config.get("pad_mode", "right") == "right"
        self.template_kwargs = dict(config.get("apply_chat_template_kwargs") or {})
        self.rows = []
        for path in [parquet_files] if isinstance(parquet_files, str) else parquet_files:
            read, keys = (jsonl_rows if path.endswith(".jsonl") else parquet_rows)(os.path.expanduser(path))
            self.rows += [(read, key) for key in keys]
        if max_samples > 0:
            del self.rows[max_samples:]

    def __len__(self):
        return len(self.rows)

    def tokens(self, messages, tools, **kwargs):
        return self.tokenizer.apply_chat_template(
            messages, tools=tools or None, return_dict=True, **self.template_kwargs, **kwargs
        )["input_ids"]

    def __getitem__(self, index):
        read, key = self.rows[index]
        row = read(key)
        tools = json.loads(row["tools"])
        prompt = self.tokens(row["prompt"], tools, add_generation_prompt=True)
        ids = self.tokens(row["prompt"] + row["completion"], tools)
        if len(ids) > self.max_length:
            raise ValueError(f"Row {index} has {len(ids)} tokens. Raise data.max_length from {self.max_length}.")
        start = len(os.path.commonprefix([prompt, ids]))
        item = {"input_ids": ids, "position_ids": list(range(len(ids)))}
        item["loss_mask"] = [0] * start + [1] * (len(ids) - start)
        if self.padded:
            item["attention_mask"] = [1] * len(ids)
            fill = {"input_ids": self.tokenizer.pad_token_id or 0}
            gap = self.max_length - len(ids)
            item = {name: values + [fill.get(name, 0)] * gap for name, values in item.items()}
        return {name: torch.tensor(values) for name, values in item.items()}
`

export const verl: Output = {
  name: 'verl',
  title: 'verl',
  description:
    "A row for each trained turn, with the data set class that makes verl's SFT trainer train it alone.",
  kinds: ['sft'],
  containers: ['parquet', 'jsonl'],
  open: (context) =>
    tableEncoder(context, {
      columns: TURN_COLUMNS,
      rows: turnRows,
      async setup({ rows, longest }, data) {
        const { model } = context
        const length = roomFor(longest, model !== undefined)
        const command = `torchrun --standalone -m verl.trainer.sft_trainer --config-dir . --config-name verl${model ? '' : ' model.path=MODEL'}`
        // verl drops a last, partial batch, in validation too, and its default is 256 rows.
        const batch = 2 ** Math.min(5, Math.floor(Math.log2(Math.max(1, rows.train))))
        const config = {
          defaults: ['sft_trainer_engine', '_self_'],
          ...(model && { model: { path: model } }),
          data: {
            train_files: data.train,
            val_files: rows.validation >= batch ? data.validation : null,
            custom_cls: { path: 'pleat_dataset.py', name: 'PleatDataset' },
            max_length: length,
            max_token_len_per_gpu: length,
            truncation: 'error',
            train_batch_size: batch,
          },
          trainer: { project_name: 'pleat', default_local_dir: '../trained', logger: ['console'] },
        }
        const yaml = await yamlText(config, `Run in this folder: ${command}`)
        return { command, files: { 'verl.yaml': yaml, 'pleat_dataset.py': DATASET_CLASS } }
      },
    }),
}
