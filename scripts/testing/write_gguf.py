"""Writes a GGUF for tests, without torch.

    write_gguf.py convert|random FOLDER OUTPUT PRE_TOKENIZER

`convert` takes SmolLM2's weights in FOLDER. `random` takes only its tokenizer and chat template, so the text is
noise, while token counts and cache behaviour are real.
"""

import sys
from pathlib import Path

import gguf
import numpy as np

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "model"))
from to_gguf import add_shape, add_tokenizer, convert, write

RANDOM_CONFIG = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "max_position_embeddings": 131072,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1e6,
}


def add_random_weights(writer, vocabulary):
    random = np.random.default_rng(0)
    width = RANDOM_CONFIG["hidden_size"]
    writer.add_tensor("token_embd.weight", random.normal(0, 0.1, (vocabulary, width)).astype(np.float32))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", random.normal(0, 0.1, (width, width)).astype(np.float32))


def main(mode, source, output, pre_tokenizer):
    if mode == "convert":
        return convert(Path(source), output)
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, RANDOM_CONFIG)
    add_random_weights(writer, add_tokenizer(writer, Path(source), pre_tokenizer))
    write(writer)


if __name__ == "__main__":
    main(*sys.argv[1:])
