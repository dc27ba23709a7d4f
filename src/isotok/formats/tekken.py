"""Mistral's tekken.json: tiktoken ranks that come after a block of special ids."""

import re
from base64 import b64decode
from typing import Any, TypeVar

from isotok import limits
from isotok.formats.byte_level import (
    Entries,
    byte_level_spec,
    matches_of,
    ranked_bpe,
    with_specials,
)
from isotok.formats.file import File, Opened
from isotok.formats.tiktoken import BASE64, pattern_of
from isotok.spec import Spec
from isotok.spec.problems import below, shown

T = TypeVar("T")

# Files up to version 7 need not list their special tokens.
_UNLISTED_VERSIONS = ("v1", "v2", "v3", "v7")
_UNLISTED = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
)
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
_KINDS = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}
_BASE64 = re.compile(BASE64)


def read(file: File) -> Opened:
    """In mistral-common no text gives a special id."""
    return Opened(read_spec(file)[0], _ROLES | {"split_special_tokens": True})


def read_spec(file: File) -> tuple[Spec, str]:
    """The Spec, and the pattern as the file spells it."""
    file = file.read_as("tekken.json")
    document = file.json_object()
    config = _field(file, document, "", "config", dict)
    size = _field(file, config, "/config", "default_vocab_size", int)
    specials = _specials(file, document)
    listed = _field(file, document, "", "vocab", list)
    if not len(specials) <= size <= len(specials) + len(listed):
        problem = f"found {size:,}, with {len(specials):,} special ids and {len(listed):,} ranks"
        raise file.error(problem, "/config/default_vocab_size")

    entries = Entries(file)
    for rank, entry in enumerate(listed[: size - len(specials)]):
        pointer = f"/vocab/{rank}"
        text = _ranked(file, entry, pointer, rank, "token_bytes")
        if not _BASE64.fullmatch(text):
            raise file.error(f"found {shown(text)}; expected base64", f"{pointer}/token_bytes")
        entries.add(b64decode(text), len(specials) + rank, pointer)
    split = matches_of(pattern_of(config.get("pattern"), file, "/config/pattern"))
    spec = byte_level_spec(ranked_bpe(entries.complete()), split)
    numbered = ((content, token_id) for token_id, content in enumerate(specials))
    return with_specials(spec, numbered, file), config["pattern"]


def _specials(file: File, document: dict[str, Any]) -> list[str]:
    config, key = document["config"], "default_num_special_tokens"
    named = list(_UNLISTED)
    if (
        document.get("special_tokens") is not None
        or config.get("version") not in _UNLISTED_VERSIONS
    ):
        named = [
            _ranked(file, entry, f"/special_tokens/{rank}", rank, "token_str")
            for rank, entry in enumerate(_field(file, document, "", "special_tokens", list))
        ]
    count = _field(file, config, "/config", key, int)
    if not len(named) <= count <= limits.ADDED_TOKENS:
        problem = f"found {count:,}; expected {len(named):,} to {limits.ADDED_TOKENS:,}"
        raise file.error(problem, f"/config/{key}")
    return named + [f"<SPECIAL_{token_id}>" for token_id in range(len(named), count)]


def _ranked(file: File, entry: Any, pointer: str, rank: int, key: str) -> str:
    """The string `key` of an entry whose stated rank must be its place in the list."""
    if _field(file, entry, pointer, "rank", int) != rank:
        raise file.error(f"found {entry['rank']}; expected {rank}", f"{pointer}/rank")
    return _field(file, entry, pointer, key, str)


def _field(file: File, parent: Any, pointer: str, key: str, kind: type[T]) -> T:
    value = parent.get(key) if isinstance(parent, dict) else None
    if type(value) is not kind:
        found = "nothing" if value is None else shown(value)
        raise file.error(f"found {found}; expected {_KINDS[kind]}", below(pointer, key))
    return value
