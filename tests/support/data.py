"""Where tests find real tokenizers and text. What is not at hand skips the test."""

import json
import subprocess
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
SHARED = ROOT.parent / "shared"
UNPACKED = ROOT / ".data"

CORPORA = ["english", "code", "multilingual", "cjk"]
ZOO_MODELS = [
    "albert", "bpe-suffix", "chatglm3", "clip", "deepseek-v3", "falcon", "gemma3", "gpt4o",
    "gptoss", "granite", "internlm2", "llama2", "llama3", "mistral-v3", "modernbert", "mon", "mt5",
    "neox", "nougat", "phi3", "qwen3", "smollm2", "starcoder", "tortoise", "wordlevel", "xlnet",
]  # fmt: skip
HUB_MODELS = [
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "facebook/bart-large-cnn",
    "openai/whisper-tiny",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
    "Xenova/all-MiniLM-L6-v2",
]


def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the zoo and corpora in ../shared")
    return SHARED


@cache
def unpacked():
    unpack = shared() / "unpack"
    UNPACKED.mkdir(exist_ok=True)
    with FileLock(UNPACKED / "lock"):
        subprocess.run(["bash", unpack, UNPACKED], check=True)
    return UNPACKED


@cache
def model_folder(name):
    """The folder of a zoo entry or, for a name with a slash, of a hub model."""
    if "/" not in name:
        return unpacked() / "zoo" / name
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    patterns = ["*.json", "*.jinja", "vocab.txt", "merges.txt", "*.model"]
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"cannot download {name}: {error}")


@cache
def corpus(kind):
    with open(unpacked() / "corpora" / f"{kind}.jsonl", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def sample(documents_per_corpus=10, characters=1500):
    """The start of a few documents from each corpus."""
    return [text[:characters] for kind in CORPORA for text in corpus(kind)[:documents_per_corpus]]
