"""Read the few fields of SentencePiece's protocol buffer that bear on ids and text."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from isotok import limits
from isotok.errors import SpecError
from isotok.formats.file import File
from isotok.spec.charsmap import charsmap_fault
from isotok.spec.problems import shown

FORMAT = "SentencePiece model"
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # kinds of pieces
UNIGRAM, BPE = 1, 2  # kinds of models

# For each field number, a name and a default, whose type is the field's.
Fields: TypeAlias = dict[int, tuple[str, Any]]
_PIECE: Fields = {1: ("text", ""), 2: ("score", 0.0), 3: ("kind", NORMAL)}
_TRAINER: Fields = {
    3: ("model_type", UNIGRAM),
    24: ("treat_whitespace_as_suffix", 0),
    35: ("byte_fallback", 0),
    40: ("unk_id", 0),
    41: ("bos_id", 1),
    42: ("eos_id", 2),
    45: ("unk_piece", "<unk>"),
    46: ("bos_piece", "<s>"),
    47: ("eos_piece", "</s>"),
    48: ("pad_piece", "<pad>"),
}
_NORMALIZER: Fields = {
    2: ("precompiled_charsmap", b""),
    3: ("add_dummy_prefix", 1),
    4: ("remove_extra_whitespaces", 1),
    5: ("escape_whitespaces", 1),
}
_DENORMALIZER: Fields = {2: ("denormalizer_charsmap", b"")}  # without a map, it does nothing
_SPECS = {2: _TRAINER, 3: _NORMALIZER, 5: _DENORMALIZER}
_VARINT, _SIZED, _FLOAT = 0, 2, 5  # wire types
_FIXED_SIZES = {1: 8, _FLOAT: 4}
_WIRE_TYPES = {int: _VARINT, float: _FLOAT, str: _SIZED, bytes: _SIZED}


class Piece(NamedTuple):
    text: str
    score: float
    kind: int


@dataclass(frozen=True)
class Proto:
    """`options` has the fields of the trainer's and the two normalizers' specs, by name."""

    file: File
    pieces: list[Piece]
    options: dict[str, Any]

    def texts(self, *kinds: int) -> list[str]:
        return [piece.text for piece in self.pieces if piece.kind in kinds]


def read_proto(file: File) -> Proto:
    file = file.read_as(FORMAT)
    pieces: list[Piece] = []
    specs = {}
    for number, wire_type, start, stop in _fields(file, 0, len(file.data)):
        if number in (1, *_SPECS) and wire_type != _SIZED:
            raise file.error(f"byte {start:,}: field {number} is not a message")
        if number == 1 and len(pieces) == limits.VOCABULARY:
            raise file.error(f"it has more than {limits.VOCABULARY:,} pieces, which is the limit")
        if number == 1:
            pieces.append(Piece(**_message(file, start, stop, _PIECE)))
        elif number in _SPECS:
            specs[number] = _message(file, start, stop, _SPECS[number])
    if not specs.keys() >= {2, 3}:
        raise file.error(f"it is cut off at byte {len(file.data):,}, before its options end")
    proto = Proto(file, pieces, specs[2] | specs[3] | specs.get(5, dict(_DENORMALIZER.values())))
    _check(proto)
    return proto


def unsavable(proto: Proto, task: str) -> SpecError:
    return SpecError(proto.file.path, "", f"a tokenizer.json cannot {task}; keep using this file")


def _check(proto: Proto) -> None:
    seen = set()
    for index, (text, score, kind) in enumerate(proto.pieces):
        if text in seen or not 0 < len(text) <= limits.TOKEN_CHARACTERS:
            raise proto.file.error(
                f"piece {index:,}, {shown(text)}, is empty, too long or a repeat"
            )
        if not math.isfinite(score) or not NORMAL <= kind <= BYTE:
            raise proto.file.error(f"piece {index:,} has the score {score} and the type {kind}")
        seen.add(text)
    if (count := len(proto.texts(UNKNOWN))) != 1:
        raise proto.file.error(f"{count} pieces are of the type UNKNOWN; expected one")
    charsmap = proto.options["precompiled_charsmap"]
    if charsmap and (fault := charsmap_fault(charsmap)):
        raise proto.file.error(f"precompiled_charsmap is damaged: {fault}")


def _message(file: File, start: int, stop: int, fields: Fields) -> dict[str, Any]:
    values = dict(fields.values())
    for number, wire_type, begin, end in _fields(file, start, stop):
        if number not in fields:
            continue
        name, default = fields[number]
        if wire_type != _WIRE_TYPES[type(default)]:
            raise file.error(f"byte {begin:,}: the field {name} has another type")
        try:
            values[name] = _value(file.data[begin:end], type(default))
        except UnicodeDecodeError:
            raise file.error(f"byte {begin:,}: the field {name} is not UTF-8") from None
    return values


def _value(data: bytes, kind: type) -> Any:
    if kind is int:
        number = _varint(data, 0)[0]
        return number - 2**64 if number >= 2**63 else number
    if kind is float:
        return struct.unpack("<f", data)[0]
    return data.decode() if kind is str else data


def _fields(file: File, position: int, stop: int) -> Iterator[tuple[int, int, int, int]]:
    """The number and wire type of each field, and where its value starts and stops."""
    data = file.data
    while position < stop:
        try:
            tag, start = _varint(data, position)
            if tag < 8 or tag & 7 not in (_VARINT, _SIZED, *_FIXED_SIZES):
                raise ValueError("no such tag")
            if tag & 7 == _SIZED:
                size, start = _varint(data, start)
            else:
                size = _FIXED_SIZES.get(tag & 7) or _varint(data, start)[1] - start
        except ValueError:
            raise file.error(f"byte {position:,} starts no field of a protocol buffer") from None
        except IndexError:
            start, size = stop, 1
        if start + size > stop:
            raise file.error(f"the field at byte {position:,} is cut off; download it again")
        position = start + size
        yield tag >> 3, tag & 7, start, position


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it."""
    if (number := data[position]) < 0x80:
        return number, position + 1
    number = 0
    for index in range(10):
        byte = data[position + index]
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, position + index + 1
    raise ValueError("a number of more than 64 bits")
