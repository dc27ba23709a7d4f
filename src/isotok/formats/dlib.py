"""The file of dlib's `bpe_tokenizer`.

After its signature come four maps: special name to id, id to special name, pair to id, and id to
bytes. The last item is the vocabulary size that was asked for. An integer is a length byte and that
many little-endian bytes; a string or a map is its size and then its content.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from isotok import limits
from isotok.errors import SpecError
from isotok.formats.file import File, Opened
from isotok.spec import Spec, decoders
from isotok.spec.added_tokens import AddedToken
from isotok.spec.byte_pairs import NO_SPLIT, Pair, model_of_pairs, passes_for_bytes
from isotok.spec.models import BPE
from isotok.spec.problems import past_limit, shown
from isotok.spec.processors import TemplateProcessing, Text
from isotok.unicode.byte_symbols import from_symbols, to_symbols

FILE_NAME = "bpe.dat"
_SIGNATURE = b"\x01\x0fbpe_tokenizer2_"
SPECIAL_TOKENS = (
    *("<text>", "</text>", "<url>", "</url>", "<image>", "</image>", "<video>", "</video>"),
    *("<audio>", "</audio>", "<file>", "</file>", "<code>", "</code>", "<summary>", "</summary>"),
    *("<think>", "</think>", "<start>", "<end>", "<user>", "<bot>", "<system>", "<question>"),
    *("<answer>", "<search>", "<unk>", "<pad>"),
)

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def spec_of(specials: Sequence[str], pairs: Iterable[Pair]) -> Spec:
    """Special tokens have the ids between the bytes and the merges."""
    added = tuple(AddedToken(id, name, special=True) for id, name in enumerate(specials, 256))
    model = model_of_pairs(pairs, specials)
    return Spec(model, added, pre_tokenizer=NO_SPLIT, decoder=decoders.ByteLevel())


def read(file: File) -> Opened:
    reader = _Reader(file.read_as("dlib bpe_tokenizer file"))
    reader.signature()
    specials = reader.specials()
    pairs = reader.pairs(first_id=256 + len(specials))
    reader.check_tokens(specials, pairs)
    reader.end()
    return Opened(spec_of(specials, pairs))


def write(spec: Spec) -> bytes:
    """Only for a tokenizer that the file can hold all of."""
    spec = _simplified(spec)
    specials = [token.content for token in spec.added_tokens]
    pairs = _pairs_in(spec, specials)
    names = {id: _string(name.encode()) for id, name in enumerate(specials, 256)}
    by_name = sorted(names, key=lambda id: specials[id - 256])
    merges = sorted((pair, id) for id, pair in enumerate(pairs, 256 + len(specials)))
    tokens = sorted((id, token) for token, id in spec.model.vocab.items() if id not in names)
    maps = (
        [names[id] + _integer(id) for id in by_name],
        [_integer(id) + name for id, name in names.items()],
        [_integer(left) + _integer(right) + _integer(id) for (left, right), id in merges],
        [_integer(id) + _string(from_symbols(token) or b"") for id, token in tokens],
    )
    body = b"".join(_integer(len(entries)) + b"".join(entries) for entries in maps)
    return _SIGNATURE + body + _integer(len(tokens))


def _simplified(spec: Spec) -> Spec:
    """Loading a folder may reorder the added tokens, and adds a template that has no tokens."""
    template = spec.post_processor
    if isinstance(template, TemplateProcessing) and template.single == (Text("A"),):
        template = None
    added = tuple(sorted(spec.added_tokens, key=lambda token: token.id))
    return replace(spec, added_tokens=added, post_processor=template)


def _pairs_in(spec: Spec, specials: Sequence[str]) -> list[Pair]:
    if isinstance(spec.model, BPE):
        pairs = list(zip(*spec.model.merge_ids[:2], strict=True))
        in_order = all(max(pair) < id for id, pair in enumerate(pairs, 256 + len(specials)))
        if in_order and spec == spec_of(specials, pairs):
            return pairs
    raise ValueError(
        "dlib's file only holds byte-level BPE with no normalizer, split or template, whose ids "
        "are the bytes, the special tokens and the merges, in that order; use the dlib preset"
    )


def _integer(value: int) -> bytes:
    size = max(1, (value.bit_length() + 7) // 8)
    return bytes([size]) + value.to_bytes(size, "little")


def _string(data: bytes) -> bytes:
    return _integer(len(data)) + data


class _Reader:
    """Errors name the part of the file, and the byte where the item or map at fault starts."""

    def __init__(self, file: File) -> None:
        self._file, self._data = file, file.data
        self._at, self._start, self._part = 0, 0, ""

    def signature(self) -> None:
        self._part = "the signature"
        if not _SIGNATURE.startswith(self._data[: len(_SIGNATURE)]):
            raise self._error("expected the string 'bpe_tokenizer2_'")
        self._take(len(_SIGNATURE))

    def specials(self) -> list[str]:
        ids = self._map("the special tokens", self._name, self._integer)
        specials = self._in_id_order(ids, 256)
        for name in specials:
            if passes_for_bytes(name):
                raise self._error(f"the name {shown(name)} would be taken for plain bytes")
        names = self._map("the special tokens by id", self._integer, self._name)
        if names != dict(enumerate(specials, 256)):
            raise self._error("they are not those of the map before")
        return specials

    def pairs(self, first_id: int) -> list[Pair]:
        ids = self._map("the merges", lambda: (self._integer(), self._integer()), self._integer)
        pairs = self._in_id_order(ids, first_id)
        for id, pair in enumerate(pairs, first_id):
            if not all(part < 256 or first_id <= part < id for part in pair):
                raise self._error(f"id {id} merges {pair}; each must be a byte or an earlier merge")
        return pairs

    def check_tokens(self, specials: Sequence[str], pairs: Sequence[Pair]) -> None:
        tokens = self._map("the tokens' bytes", self._integer, self._string)
        parts = dict(enumerate(pairs, 256 + len(specials)))
        owners = {name: id for id, name in enumerate(specials, 256)}
        if len(tokens) != 256 + len(pairs):
            raise self._error(f"found {len(tokens)} tokens for 256 bytes and {len(pairs)} merges")
        for id in (*range(256), *parts):
            token = bytes([id]) if id < 256 else tokens[parts[id][0]] + tokens[parts[id][1]]
            if tokens.get(id) != token:
                raise self._error(f"id {id} should be {token[:40]!r}")
            if (owner := owners.setdefault(to_symbols(token), id)) != id:
                raise self._error(
                    f"ids {owner} and {id} are both {token[:40]!r}, and a vocabulary has one id "
                    "for each string; train it again with the dlib preset"
                )

    def end(self) -> None:
        self._part = "the vocabulary size"
        self._integer()  # no use to us: it is not lowered when training stops early
        if self._at < len(self._data):
            raise self._error(f"{len(self._data) - self._at:,} more bytes follow it")

    def _in_id_order(self, ids: dict[_Key, int], first: int) -> list[_Key]:
        ordered = sorted(ids, key=ids.__getitem__)
        for expected, key in enumerate(ordered, first):
            if ids[key] != expected:
                raise self._error(f"{shown(key)} has the id {ids[key]}; expected {expected}")
        return ordered

    def _map(
        self, part: str, key: Callable[[], _Key], value: Callable[[], _Value]
    ) -> dict[_Key, _Value]:
        self._part, start = part, self._at
        if (size := self._integer()) > limits.VOCABULARY:
            raise self._error(past_limit(size, "entries", limits.VOCABULARY))
        entries = {key(): value() for _ in range(size)}
        self._start = start
        if len(entries) < size:
            raise self._error("a key is repeated")
        return entries

    def _integer(self) -> int:
        [size] = self._take(1)
        if not 1 <= size <= 8:  # the top bit would make it negative
            raise self._error(f"found the length byte {size:#04x}; expected 1 to 8")
        return int.from_bytes(self._take(size), "little")

    def _string(self) -> bytes:
        if (size := self._integer()) > limits.TOKEN_CHARACTERS:
            raise self._error(past_limit(size, "bytes in a token", limits.TOKEN_CHARACTERS))
        return self._take(size)

    def _name(self) -> str:
        try:
            return self._string().decode()
        except UnicodeDecodeError:
            raise self._error("a name is not UTF-8") from None

    def _take(self, size: int) -> bytes:
        self._start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise self._error("the file is cut off")
        return self._data[self._start : self._at]

    def _error(self, problem: str) -> SpecError:
        return self._file.error(f"in {self._part}, at byte {self._start:,}: {problem}")
