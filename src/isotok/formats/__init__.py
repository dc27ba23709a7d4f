"""The formats other than tokenizer.json. Each is the module of its name, with `read(file)`.

A file is recognised by its content. Its name counts only where the content says nothing, which
lets the reader that the user meant say what is wrong.
"""

import re
from importlib import import_module
from typing import NamedTuple

from isotok.formats.file import File, Opened
from isotok.importing import import_lock


class Format(NamedTuple):
    module: str
    content: bytes  # a pattern that is sought in the file
    name: str  # a pattern that is sought in its path


_START = rb"\A(?:\xef\xbb\xbf)?\s*"
_MODEL = rb'"model"\s*:\s*\{'
_NOTHING = rb"\A(?!)"

FORMATS = (
    Format("dlib", rb"\A\x01.bpe_tokenizer", r"\.dat$"),
    Format("minbpe", _START + rb"minbpe v", r"(?!)"),
    Format("tiktoken", _START + rb"[A-Za-z0-9+/]{2}== \d+\s", r"\.tiktoken$|tiktoken\.model$"),
    Format("rwkv", _START + rb"""(?:\d+ b?['"]|\{\s*"\d+"\s*:\s*["\[])""", r"rwkv_vocab[^/]*$"),
    Format("sentencepiece", rb"(?s)\A\n.\n.{1,127}?\x15", r"\.model(\.v\w+)?$|\.spm$"),
    Format("tekken", rb'"token_bytes"\s*:\s*"', r"tekken[^/]*\.json$"),
    Format("gpt2", _NOTHING, r"(vocab\.json|encoder\.json|merges\.txt|vocab\.bpe)$"),
    Format("bert", rb"\n\[UNK\]\r?\n", r"vocab\.txt$"),
)


def recognise(file: File) -> str | None:
    """The module that reads `file`; None if it is in none of these formats."""
    if re.match(_START + rb"\{", file.data) and re.search(_MODEL, file.data):
        return None  # a tokenizer.json, whatever it is called
    by_content = (each.module for each in FORMATS if re.search(each.content, file.data))
    by_name = (each.module for each in FORMATS if re.search(each.name, file.path))
    return next(by_content, None) or next(by_name, None)


def read(file: File) -> Opened | None:
    module = recognise(file)
    if not module:
        return None
    with import_lock:
        reader = import_module(f"{__name__}.{module}")
    opened: Opened = reader.read(file)
    return opened


def refuse_if_no_json(file: File) -> None:
    """For a file that is in no other format: the errors of tokenizer.json would mislead."""
    if not re.match(_START + rb"[{\[]", file.data):
        names = ", ".join(each.module for each in FORMATS)
        problem = f"it starts with {file.data[:20]!r}, as none of the formats does"
        raise file.read_as("tokenizer").error(f"{problem}: tokenizer.json, {names}")
