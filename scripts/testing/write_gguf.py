"""Writes a Llama-architecture GGUF for tests, without torch.

    write_gguf.py convert|random FOLDER OUTPUT PRE_TOKENIZER

`convert` takes the weights in FOLDER. `random` takes only its tokenizer and chat template, so the text is
noise, while token counts and cache behaviour are real.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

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


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])


def add_tokenizer(writer, folder, pre_tokenizer):
    """Returns the size of the vocabulary."""
    tokenizer = read_json(folder / "tokenizer.json")
    config = read_json(folder / "tokenizer_config.json")
    added = {token["content"]: token for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | {text: token["id"] for text, token in added.items()}
    tokens = sorted(ids, key=ids.get)

    def type_of(text):
        if text not in added:
            return gguf.TokenType.NORMAL
        return gguf.TokenType.CONTROL if added[text]["special"] else gguf.TokenType.USER_DEFINED

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([type_of(text) for text in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids[config.get("bos_token") or config["pad_token"]])
    writer.add_eos_token_id(ids[config["eos_token"]])
    writer.add_add_bos_token(False)
    template = folder / "chat_template.jinja"
    writer.add_chat_template(template.read_text(encoding="utf-8") if template.exists() else config["chat_template"])
    return len(tokens)


def read_weights(path):
    data = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            assert entry["dtype"] in ("BF16", "F32"), f"{name} is {entry['dtype']}"
            begin, end = entry["data_offsets"]
            bits = np.asarray(data[start + begin : start + end])
            if entry["dtype"] == "BF16":
                bits = bits.view("<u2").astype(np.uint32) << 16
            yield name, bits.view(np.float32).reshape(entry["shape"])


def add_trained_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for source, weights in read_weights(folder / "model.safetensors"):
        heads = rotary_heads.get(source.split(".")[-2])
        if heads:  # Transformers rotates the two halves of a head, and llama.cpp rotates neighbouring rows.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(source, try_suffixes=(".weight",))
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def add_random_weights(writer, vocabulary):
    random = np.random.default_rng(0)
    width = RANDOM_CONFIG["hidden_size"]
    writer.add_tensor("token_embd.weight", random.normal(0, 0.1, (vocabulary, width)).astype(np.float32))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", random.normal(0, 0.1, (width, width)).astype(np.float32))


def main(mode, source, output, pre_tokenizer):
    folder = Path(source)
    config = read_json(folder / "config.json") if mode == "convert" else RANDOM_CONFIG
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    vocabulary = add_tokenizer(writer, folder, pre_tokenizer)
    if mode == "convert":
        add_trained_weights(writer, folder, config)
    else:
        add_random_weights(writer, vocabulary)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
