"""Find and read a tokenizer's files. This runs at every start, so it imports next to nothing."""

from __future__ import annotations

import os

from isotok import limits
from isotok.errors import SpecError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

TOKENIZER = "tokenizer.json"
CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
SPECIAL_TOKENS = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
CHAT_TEMPLATE = "chat_template.jinja"
NAMED_TEMPLATES = "additional_chat_templates"

NAMES = (TOKENIZER, CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, CHAT_TEMPLATE)

# What a folder without tokenizer.json may have instead, best first. A star stands for any text.
VOCABULARIES = (
    *("tekken.json", "tiktoken.model", "tokenizer.model", "spiece.model", "spm.model"),
    *("sentencepiece.bpe.model", "sentencepiece.model", "vocab.json", "encoder.json", "vocab.txt"),
    *("bpe.dat", "*.tiktoken", "rwkv_vocab*"),
)
# By the end of a vocabulary's name, the file that holds the rest of the tokenizer.
_MERGES = {"vocab.json": "merges.txt", "encoder.json": "vocab.bpe"}
PATTERN = "pattern.json"
COMPANIONS = (*_MERGES.values(), PATTERN)
# The names that a single file of another format, and its companion, have in a source.
OTHER_FORMAT, COMPANION = "vocabulary", "companion"


def find(folder: str) -> dict[str, str]:
    """The path of each file in `folder` that has a say, by its name in a model repository."""
    names = list(NAMES)
    if os.path.isdir(folder) and not os.path.lexists(os.path.join(folder, TOKENIZER)):
        names += [*vocabularies(os.listdir(folder)), *COMPANIONS]
    templates = os.path.join(folder, NAMED_TEMPLATES)
    if os.path.isdir(templates):
        found = sorted(name for name in os.listdir(templates) if name.endswith(".jinja"))
        names += [f"{NAMED_TEMPLATES}/{name}" for name in found]
    paths = {name: os.path.join(folder, name) for name in names}
    # A broken link counts, so that reading it fails: to pass over a config would change ids.
    return {name: path for name, path in paths.items() if os.path.lexists(path)}


def is_named_template(name: str) -> bool:
    return name.rpartition("/")[0] == NAMED_TEMPLATES and name.endswith(".jinja")


def vocabularies(names: Iterable[str]) -> list[str]:
    """Those of `names` that can stand in for tokenizer.json, best first."""
    listed, found = sorted(name for name in names if "/" not in name), []
    for start, star, end in (pattern.partition("*") for pattern in VOCABULARIES):
        found += [
            n for n in listed if (n.startswith(start) and n.endswith(end) if star else n == start)
        ]
    return found


def companion_of(path: str) -> str | None:
    for vocabulary, merges in _MERGES.items():
        if path.endswith(vocabulary):
            return path.removesuffix(vocabulary) + merges
    has_ranks = path.endswith((".tiktoken", ".model"))
    return os.path.join(os.path.dirname(path), PATTERN) if has_ranks else None


def read_single(path: str) -> dict[str, tuple[str, bytes]]:
    """The path and content of each file for `from_file`. Merges stand for their vocabulary."""
    for vocabulary, merges in _MERGES.items():
        if path.endswith(merges) and os.path.lexists(path):
            path = path.removesuffix(merges) + vocabulary
    data, name = read(path), os.path.basename(path)
    # Without parsing, this can only be a label. The readers look at the content themselves.
    is_object = data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    is_other = not is_object or any(word in name for word in ("tekken", "vocab", "encoder"))
    found = {OTHER_FORMAT if is_other and not name.endswith(TOKENIZER) else TOKENIZER: (path, data)}
    if (companion := companion_of(path)) and os.path.lexists(companion):
        found[COMPANION] = companion, read(companion)
    return found


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > limits.FILE_BYTES:
            raise SpecError(path, "", f"found {size:,} bytes; the limit is {limits.FILE_BYTES:,}")
        return file.read()


def can_be_hub_name(name: str) -> bool:
    return not (os.path.isabs(name) or name.startswith((".", "~")) or name.count("/") > 1)
