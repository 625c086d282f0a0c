"""Fine-tunes a model on a build in Pleat's `tokens` format, and answers prompts before and after.

    python fine_tune.py MODEL TRAIN.parquet PROMPTS.json ANSWERS.json

It is cut down for one CPU core: the upper layers alone are trained, logits are computed only where there is a label,
and the system prompt that all rows share is run once a batch.
"""
import json
import os
import random
import sys
import time

import pyarrow.parquet
import torch
from transformers import AutoModelForCausalLM, DynamicCache

TRAINED_LAYERS = 15
ROWS_PER_STEP = 4
LEARNING_RATE = 6e-4
WARM_UP_STEPS = 5
# Whether to call is decided by a reply's first token, which is one of about 80 in a call.
FIRST_TOKEN_WEIGHT = 10
MAX_NEW_TOKENS = 128
PROMPTS_PER_BATCH = 25


def cache_of(layers):
    cache = DynamicCache()
    for index, (keys, values) in enumerate(layers):
        cache.update(keys, values, index)
    return cache


def run(model, ids, past=()):
    """The hidden states of these tokens, and the keys and values of `past` with theirs."""
    out = model.model(torch.tensor([ids]), past_key_values=cache_of(past), use_cache=True)
    return out.last_hidden_state[0], [(layer.keys, layer.values) for layer in out.past_key_values.layers]


@torch.no_grad()
def answer_batch(model, prompts, head, shared):
    """Greedy, with no grammar and no bias. A row leaves the batch when it ends its turn."""
    states, pasts = zip(*(run(model, prompt[shared:], head) for prompt in prompts))
    width = max(map(len, prompts))
    padded = lambda tensor: torch.nn.functional.pad(tensor, (0, 0, width - tensor.shape[2], 0))
    cache = cache_of([[torch.cat([padded(t) for t in side]) for side in zip(*layer)] for layer in zip(*pasts)])
    mask = torch.tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts])
    hidden = torch.stack([state[-1] for state in states])
    del pasts
    rows = torch.arange(len(prompts))
    written = [[] for _ in prompts]
    for _ in range(MAX_NEW_TOKENS):
        tokens = model.lm_head(hidden).argmax(-1)
        going = (tokens != model.config.eos_token_id).nonzero()[:, 0]
        if len(going) == 0:
            break
        if len(going) < len(rows):
            cache.batch_select_indices(going)
            rows, tokens, mask = rows[going], tokens[going], mask[going]
        for row, token in zip(rows.tolist(), tokens.tolist()):
            written[row].append(token)
        positions = mask.sum(1, keepdim=True)
        mask = torch.nn.functional.pad(mask, (0, 1), value=1)
        out = model.model(tokens[:, None], attention_mask=mask, position_ids=positions, past_key_values=cache)
        hidden = out.last_hidden_state[:, -1]
    return written


@torch.no_grad()
def answer(model, prompts):
    shared = len(os.path.commonprefix(prompts))
    _, head = run(model, prompts[0][:shared])
    batches = (prompts[start : start + PROMPTS_PER_BATCH] for start in range(0, len(prompts), PROMPTS_PER_BATCH))
    return [ids for batch in batches for ids in answer_batch(model, batch, head, shared)]


def train(model, rows):
    """One pass, with a weighted mean loss over each batch's labelled tokens."""
    upper = model.model.layers[-TRAINED_LAYERS:].float().requires_grad_(True)
    optimizer = torch.optim.AdamW(upper.parameters(), LEARNING_RATE, betas=(0.9, 0.95), weight_decay=0, fused=True)
    random.Random(0).shuffle(rows)
    batches = [rows[start : start + ROWS_PER_STEP] for start in range(0, len(rows), ROWS_PER_STEP)]
    rate = lambda step: min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / len(batches)))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
    shared = len(os.path.commonprefix([row["input_ids"] for row in rows]))
    losses = []
    for batch in batches:
        with torch.autocast("cpu", torch.bfloat16):
            _, head = run(model, batch[0]["input_ids"][:shared])
            hidden = torch.cat([run(model, row["input_ids"][shared:-1], head)[0] for row in batch])
            labels = torch.tensor([label for row in batch for label in row["labels"][shared + 1 :]])
            trained = labels != -100
            weights = torch.where(trained.roll(1), 1.0, FIRST_TOKEN_WEIGHT)[trained]
            logits = model.lm_head(hidden[trained]).float()
            each = torch.nn.functional.cross_entropy(logits, labels[trained], reduction="none")
            loss = (each * weights).sum() / weights.sum()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(upper.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        print(f"step {len(losses)}/{len(batches)}: loss {losses[-1]:.3f}", file=sys.stderr, flush=True)
    upper.bfloat16()
    return losses


def main(name, data, prompts_file, answers_file):
    torch.set_num_threads(int(os.environ.get("OMP_NUM_THREADS", 1)))
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16).requires_grad_(False)
    rows = pyarrow.parquet.read_table(data, columns=["input_ids", "labels"]).to_pylist()
    with open(prompts_file) as file:
        prompts = json.load(file)

    result = {"rows": len(rows), "cpuSeconds": {}}
    for part, work, given in (("before", answer, prompts), ("losses", train, rows), ("after", answer, prompts)):
        started = time.process_time()
        result[part] = work(model, given)
        result["cpuSeconds"][part] = round(time.process_time() - started)
    with open(answers_file, "w") as file:
        json.dump(result, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
