"""Training text, and how it is streamed from files."""

import codecs
import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

_BLOCK_BYTES = 2**21


@dataclass(frozen=True)
class Blocks:
    """One text that is too long to hold. Where its blocks end makes no difference."""

    blocks: Iterable[str]


Text: TypeAlias = str | bytes | Blocks


def read_whole(file: BinaryIO, name: str) -> Blocks:
    """The file as one text, without a byte order mark."""
    return Blocks(_noting_line_ends(_decoded(file, name), name))


def read_lines(file: BinaryIO, name: str, field: str) -> Iterator[bytes]:
    """The `field` of each object in a file of JSON Lines."""
    for number, line in enumerate(file, start=1):
        try:
            if not (source := line.decode("utf-8-sig")).strip():
                continue
            record = json.loads(source)
            text = record.get(field) if isinstance(record, dict) else None
            if not isinstance(text, str):
                raise ValueError(f"expected an object with a string under {field!r}")
            yield text.encode()
        except json.JSONDecodeError as error:
            problem = f"not JSON at column {error.pos + 1}; each line must be one JSON object"
            raise ValueError(f"{name}, line {number}: {problem}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{name}, line {number}: {error}") from None


def _decoded(file: BinaryIO, name: str) -> Iterator[str]:
    decoder, line = codecs.getincrementaldecoder("utf-8-sig")(), 1
    try:
        while data := file.read(_BLOCK_BYTES):
            yield decoder.decode(data)
            line += data.count(b"\n")
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise ValueError(f"{name} is not UTF-8, in line {line}") from None


def _noting_line_ends(blocks: Iterator[str], name: str) -> Iterator[str]:
    for block in blocks:
        yield block
        if "\r\n" in block:
            warnings.warn(f"{name} has CR LF line ends; they are learnt as they are", stacklevel=1)
            yield from blocks
