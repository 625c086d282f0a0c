"""Converts SmolLM2, or a fine-tune of it, for llama.cpp: `python to_gguf.py FOLDER` writes FOLDER.gguf, in Q8_0.

It needs only `pip install gguf`. For other models, use llama.cpp's convert_hf_to_gguf.py.
"""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np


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


def write(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def convert(folder, output):
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder, "smollm")
    add_trained_weights(writer, folder, config)
    write(writer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds config.json, model.safetensors and the tokenizer")
    source = parser.parse_args().folder
    if not (source / "model.safetensors").is_file():
        parser.error(f"{source} holds no model.safetensors")
    target = f"{source.resolve()}.gguf"
    convert(source, target)
    print(f"Wrote {target}")
