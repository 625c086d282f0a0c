"""Serves SmolLM2, or a fine-tune of it, with llama-server. Further options are passed on to that.

It needs llama.cpp and `pip install gguf huggingface_hub`.
"""

import argparse
import os
import shutil
from pathlib import Path

from to_gguf import convert

FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("folder", type=Path, help="holds the model, and is converted to FOLDER.gguf")
parser.add_argument("--fetch", metavar="NAME", help="a model on Hugging Face, to download if the folder lacks it")
given, server_options = parser.parse_known_args()
folder = given.folder.resolve()

if not shutil.which("llama-server"):
    parser.error("llama-server is not on the PATH. Install llama.cpp: conda install -c conda-forge llama.cpp")

for name in FILES:
    if (folder / name).is_file():
        continue
    if not given.fetch:
        parser.error(f"{given.folder} holds no {name}")
    from huggingface_hub import hf_hub_download

    hf_hub_download(given.fetch, name, local_dir=folder)

convert(folder, f"{folder}.gguf")
os.execvp("llama-server", ["llama-server", "--model", f"{folder}.gguf", *server_options])
