"""Each library's fastest way to do each job. A job that a library lacks is left at None."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

MAX_LENGTH = 256


class Padding(NamedTuple):
    """What tokenizer_config.json says, for the libraries that do not read it."""

    token: str
    id: int
    side: str


Padded = Callable[[list[str]], Any]  # from texts to an array of ids
Padder = Callable[[Padding], Padded]


@dataclass
class Entrant:
    one: Callable[[str], Any]  # a list of ids, without special tokens
    many: Callable[[list[str]], Any] | None = None  # the same in any form
    rows: Callable[[Any], Sequence[Sequence[int]]] = list  # unpacks that form, off the clock
    decode: Callable[[list[int]], str] | None = None
    padder: Padder | None = None  # sets up, off the clock


def _slices(ids: Any, bounds: Iterable[int]) -> list[Any]:
    return [ids[start:stop] for start, stop in pairwise(bounds)]


def _from_buffers(buffers: tuple[bytes, bytes]) -> list[Any]:
    return _slices(memoryview(buffers[0]).cast("I"), memoryview(buffers[1]).cast("Q"))


def _ids(encodings: Iterable[Any]) -> list[list[int]]:
    return [encoding.ids for encoding in encodings]


def padded_call(tok: Any) -> Padded:
    def call(texts: list[str]) -> Any:
        batch = tok(
            texts, padding=True, truncation=True, max_length=MAX_LENGTH, return_tensors="np"
        )
        return batch["input_ids"]

    return call


def _pad_like_transformers(tok: Any, padding: Padding) -> Padded:
    tok.pad_token, tok.padding_side = padding.token, padding.side
    return padded_call(tok)


def _pad_like_tokenizers(tok: Any, padding: Padding) -> Padded:
    import numpy as np

    tok.enable_truncation(MAX_LENGTH)
    tok.enable_padding(direction=padding.side, pad_id=padding.id)
    return lambda texts: np.array(_ids(tok.encode_batch(texts, add_special_tokens=True)))


def _unlimited(tok: Any) -> Any:
    tok.no_truncation()
    tok.no_padding()
    return tok


def isotok(file: Path, threads: int) -> Entrant:
    import isotok

    tok = isotok.Tokenizer.from_pretrained(file.parent, as_written=True, threads=threads)
    return Entrant(
        lambda text: tok.encode(text, add_special_tokens=False),
        lambda texts: tok.encode_flat(texts, add_special_tokens=False),
        lambda flat: _slices(*flat),
        lambda ids: tok.decode(ids, clean_up_tokenization_spaces=False),
        lambda _: padded_call(tok),
    )


def isotok_before(file: Path, threads: int) -> Entrant:
    """Another build of isotok, installed in a folder of its own, for runs in pairs."""
    sys.path.insert(0, os.environ["ISOTOK_BEFORE"])
    import isotok as package

    assert package.__file__.startswith(sys.path[0]), "an editable install comes first"
    return isotok(file, threads)


def _hugging_face(tok: Any, batch: Callable[..., Any], padder: Padder) -> Entrant:
    return Entrant(
        lambda text: tok.encode(text, add_special_tokens=False).ids,
        lambda texts: batch(texts, add_special_tokens=False),
        _ids,
        lambda ids: tok.decode(ids, skip_special_tokens=False),
        padder,
    )


def tokenizers(file: Path, threads: int) -> Entrant:
    import tokenizers

    tok = _unlimited(tokenizers.Tokenizer.from_file(str(file)))
    return _hugging_face(tok, tok.encode_batch_fast, partial(_pad_like_tokenizers, tok))


def tokenizers_1(file: Path, threads: int) -> Entrant:
    """Two versions cannot share an environment, so this one has a folder of its own."""
    sys.path.insert(0, os.environ["TOKENIZERS_1"])
    import tokenizers

    tokenizers.set_max_threads(threads)
    editable = tokenizers.Tokenizer.from_file(str(file))
    editable.truncation = editable.padding = None
    tok = editable.compile()

    def padder(padding: Padding) -> Padded:
        import numpy as np

        options = {
            "padding": tokenizers.Padding(padding.side, padding.id),
            "truncation": tokenizers.Truncation(MAX_LENGTH),
        }
        return lambda texts: np.array(_ids(tok.encode_batch(texts, **options)))

    return _hugging_face(tok, tok.encode_batch, padder)


def gigatoken(file: Path, threads: int) -> Entrant:
    import gigatoken

    tok = gigatoken.Tokenizer(str(file))
    return Entrant(
        lambda text: tok.backend.encode(text).tolist(),
        lambda texts: tok.encode_batch(texts, parallel=threads > 1),
        lambda ragged: ragged,
        lambda ids: tok.decode(ids).decode(),
        lambda padding: _pad_like_transformers(tok.as_hf(), padding),
    )


def nanotoken(file: Path, threads: int) -> Entrant:
    import nanotoken

    tok = nanotoken.Tokenizer(str(file))
    return Entrant(
        lambda text: tok.encode(text, add_special_tokens=False).tolist(),
        lambda texts: tok.encode_batch(texts, parallel=threads > 1, add_special_tokens=False),
        decode=lambda ids: tok.decode(ids, skip_special_tokens=False),
        padder=lambda _: padded_call(tok.as_hf()),
    )


def _flat_buffers(library: Any, file: Path) -> Entrant:
    tok = _unlimited(library.Tokenizer.from_file(str(file)))
    return Entrant(
        lambda text: tok.encode(text).ids,
        tok.encode_batch_flat,
        _from_buffers,
        tok.decode,
        partial(_pad_like_tokenizers, tok),
    )


def fastokens(file: Path, threads: int) -> Entrant:
    import fastokens

    return _flat_buffers(fastokens, file)


def snaptokens(file: Path, threads: int) -> Entrant:
    import snaptokens

    return _flat_buffers(snaptokens, file)


def tokie(file: Path, threads: int) -> Entrant:
    import tokie

    tok = _unlimited(tokie.Tokenizer.from_json(str(file)))
    return Entrant(
        lambda text: tok.encode(text, add_special_tokens=False).ids,
        lambda texts: tok.encode_batch_flat(texts, add_special_tokens=False),
        lambda flat: _slices(flat[0], [0, *flat[1].cumsum().tolist()]),
        tok.decode,
        partial(_pad_like_tokenizers, tok),
    )


def splintr(file: Path, threads: int) -> Entrant:
    import splintr

    tok = splintr.from_json(str(file))

    def without_template(buffers: tuple[bytes, bytes]) -> list[Any]:
        before = tok.encode("a").index(tok.encode_raw("a")[0])
        after = len(tok.encode("")) - before
        return [row[before : len(row) - after] for row in _from_buffers(buffers)]

    return Entrant(tok.encode_raw, tok.encode_batch_flat, without_template, tok.decode_with_special)


def kitoken(file: Path, threads: int) -> Entrant:
    import kitoken

    tok = kitoken.Kitoken.from_tokenizers_file(str(file))
    return Entrant(
        lambda text: tok.encode(text, True),
        lambda texts: tok.encode_all(texts, True),
        decode=lambda ids: tok.decode(ids, True).decode(),
    )


ENTRANTS = {
    load.__name__: load
    for load in (
        isotok, tokenizers, tokenizers_1, gigatoken, nanotoken, fastokens, snaptokens, tokie,
        splintr, kitoken, isotok_before,
    )
}  # fmt: skip
PEERS = [name for name in ENTRANTS if not name.startswith("isotok")]
