"""Find and read a tokenizer's files. This runs at every start, so it imports next to nothing."""

from __future__ import annotations

import os

from isotok import limits
from isotok.errors import SpecError

TOKENIZER = "tokenizer.json"
CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
SPECIAL_TOKENS = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
CHAT_TEMPLATE = "chat_template.jinja"
NAMED_TEMPLATES = "additional_chat_templates"

NAMES = (TOKENIZER, CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, CHAT_TEMPLATE)


def find(folder: str) -> dict[str, str]:
    """The path of each file in `folder` that has a say, by its name in a model repository."""
    names = list(NAMES)
    templates = os.path.join(folder, NAMED_TEMPLATES)
    if os.path.isdir(templates):
        found = sorted(name for name in os.listdir(templates) if name.endswith(".jinja"))
        names += [f"{NAMED_TEMPLATES}/{name}" for name in found]
    paths = {name: os.path.join(folder, name) for name in names}
    # A broken link counts, so that reading it fails: to pass over a config would change ids.
    return {name: path for name, path in paths.items() if os.path.lexists(path)}


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > limits.FILE_BYTES:
            raise SpecError(path, "", f"found {size:,} bytes; the limit is {limits.FILE_BYTES:,}")
        return file.read()


def can_be_hub_name(name: str) -> bool:
    return not (os.path.isabs(name) or name.startswith((".", "~")) or name.count("/") > 1)
