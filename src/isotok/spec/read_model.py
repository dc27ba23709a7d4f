"""Build the model, checking its vocabulary and merges directly: a schema takes half a minute.

Each check first asks, in loops that run in C, whether anything is wrong. Only then does a plain
Python loop look for the places.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields
from itertools import repeat
from operator import contains
from typing import Any

from isotok import limits
from isotok.spec.models import BPE, Merges, Model, Unigram, WordLevel, WordPiece
from isotok.spec.problems import Report, below, past_limit, shown
from isotok.spec.scores import read_score, read_scores

_VOCAB, _MERGES = "/model/vocab", "/model/merges"
_NO_LIMIT = 2**31 - 1  # on the length of a word
_COMMENT = "#version"  # the first line of merges.txt, which `tokenizers` skips wherever it is


def read_model(
    node: Mapping[str, Any], misfits: list[str], report: Report, merges: Merges | None = None
) -> Model | None:
    """The model, less the options that do not fit the schema; None if that leaves too little.

    `merges` is given if the kernel has read them, and found them and the vocabulary sound.
    """
    if {"/model/type", _VOCAB, _MERGES}.intersection(misfits):
        return None
    node = {key: value for key, value in node.items() if below("/model", key) not in misfits}
    vocab = node["vocab"]
    for key, limit in (("vocab", limits.VOCABULARY), ("merges", limits.MERGES)):
        if len(node.get(key, ())) > limit:
            report.add(f"/model/{key}", past_limit(len(node[key]), "entries", limit))
            return None
    if isinstance(vocab, list):
        return _unigram(node, report)
    if merges is None and not _is_sound(vocab):
        report.extend(vocabulary_faults(vocab, _VOCAB))
        vocab = dict.fromkeys(vocab, 0)  # enough to check the merges
    if "merges" in node:
        return _bpe(node, vocab, merges, report)
    if report.problems:
        return None
    if "max_input_chars_per_word" not in node:
        return WordLevel(vocab, node["unk_token"])
    longest = node["max_input_chars_per_word"]
    longest = _NO_LIMIT if longest is None else min(longest, _NO_LIMIT)
    return WordPiece(vocab, node["unk_token"], node["continuing_subword_prefix"], longest)


def length_faults(token: str, pointer: str) -> Iterator[tuple[str, str]]:
    if len(token) > limits.TOKEN_CHARACTERS:
        yield pointer, past_limit(len(token), "characters in a token", limits.TOKEN_CHARACTERS)


def _is_sound(vocab: Mapping[str, Any]) -> bool:
    ids = list(vocab.values())
    if not set(map(type, ids)) <= {int}:
        return False
    return not ids or (
        min(ids) >= 0
        and max(ids) <= limits.LARGEST_ID
        and len(set(ids)) == len(ids)
        and max(map(len, vocab)) <= limits.TOKEN_CHARACTERS
    )


def vocabulary_faults(vocab: Mapping[str, Any], pointer: str) -> Iterator[tuple[str, str]]:
    owners: dict[int, str] = {}
    for token, token_id in vocab.items():
        if type(token_id) is not int or not 0 <= token_id <= limits.LARGEST_ID:
            expected = f"an id from 0 to {limits.LARGEST_ID:,}"
            yield below(pointer, token), f"found {shown(token_id)}; expected {expected}"
        elif (owner := owners.setdefault(token_id, token)) != token:
            problem = f"found the id {token_id}, which {shown(owner)} has too; ids must be unique"
            yield below(pointer, token), problem
        if len(token) > limits.TOKEN_CHARACTERS:
            yield from length_faults(token, below(pointer, token))


def _bpe(
    node: Mapping[str, Any], vocab: Mapping[str, int], merges: Merges | None, report: Report
) -> BPE:
    stated = (field.name for field in fields(BPE) if node.get(field.name) is not None)
    options: dict[str, Any] = {key: node[key] for key in stated} | {"vocab": vocab}
    entries = options.pop("merges")
    try:
        model = BPE(merges=merges or _columns(entries), **options)
        _ = model.merge_ids  # looks up every half and result; compiling needs them anyway
        skip = len(model.continuing_subword_prefix.encode())
        if skip and any(len(right.encode()) < skip for right in model.merges.right):
            raise ValueError("a right half is shorter than the prefix")
    except (AttributeError, KeyError, TypeError, ValueError):
        model = BPE(merges=Merges((), ()), **options)
        report.extend(_merge_faults(entries, model))
    return model


def _columns(entries: list[Any]) -> Merges:
    """Raises `TypeError` or `ValueError` unless all entries are pairs, spelled in one way."""
    if not entries or isinstance(entries[0], list):
        if not set(map(type, entries)) <= {list}:
            raise TypeError("not all lists")
        return Merges([left for left, _ in entries], [right for _, right in entries])
    text = " ".join(entries)
    if _COMMENT in text:
        entries = [entry for entry in entries if not entry.startswith(_COMMENT)]
        text = " ".join(entries)
    halves = text.split(" ") if entries else []
    if len(halves) != 2 * len(entries) or not all(map(contains, entries, repeat(" "))):
        raise ValueError("not one space in each")
    return Merges(halves[::2], halves[1::2])


def _merge_faults(entries: list[Any], model: BPE) -> Iterator[tuple[str, str]]:
    spelling = str if isinstance(entries[0], str) else list
    expected = "two tokens with one space between" if spelling is str else "a list of two tokens"
    for rank, entry in enumerate(entries):
        pair = entry if type(entry) is spelling else ()
        if isinstance(pair, str):
            if pair.startswith(_COMMENT):
                continue
            pair = pair.split(" ")
        if len(pair) != 2:
            yield below(_MERGES, rank), f"found {shown(entry)}; expected {expected}"
        elif fault := _pair_fault(pair[0], pair[1], model):
            half, problem = fault
            place = below(_MERGES, rank, half) if spelling is list else below(_MERGES, rank)
            yield place, f"found {shown(entry)}, but {problem}"


def _pair_fault(left: Any, right: Any, model: BPE) -> tuple[int, str] | None:
    """Which half is at fault, and why. A missing result is laid to the right half."""
    unknown = "is not in the vocabulary; add it there or remove this merge"
    for half, token in enumerate((left, right)):
        if not isinstance(token, str):
            return half, f"{shown(token)} is not a string"
        if token not in model.vocab:
            return half, f"{shown(token)} {unknown}"
    prefix = model.continuing_subword_prefix
    tail = right.encode()[len(prefix.encode()) :].decode(errors="ignore")
    if len(tail.encode()) != len(right.encode()) - len(prefix.encode()):
        return (
            1,
            f"the prefix {shown(prefix)} cannot be taken off {shown(right)}; remove this merge",
        )
    return None if left + tail in model.vocab else (1, f"its result {shown(left + tail)} {unknown}")


def _unigram(node: Mapping[str, Any], report: Report) -> Unigram | None:
    entries, unk_id = node["vocab"], node.get("unk_id")
    if unk_id is not None and unk_id >= len(entries):
        problem = f"found {unk_id}; expected an id below {len(entries):,}, the vocabulary's size"
        report.add("/model/unk_id", problem)
    try:
        pieces = [piece for piece, _ in entries]
        literals = [_literal(score) for _, score in entries]
        scores = read_scores(literals)
        if max(map(str.__len__, pieces), default=0) > limits.TOKEN_CHARACTERS:
            raise ValueError("a piece is too long")
        if not all(map(math.isfinite, scores)):
            raise ValueError("a score is out of range")
    except (TypeError, ValueError):
        report.extend(_piece_faults(entries))
        return None
    return Unigram(pieces, scores, unk_id, node.get("byte_fallback", False), literals)


def _literal(score: Any) -> str:
    """Raises `TypeError` for anything but a number."""
    return str(score) if type(score) is int else bytes.decode(score)


def _piece_faults(entries: list[Any]) -> Iterator[tuple[str, str]]:
    for index, entry in enumerate(entries):
        pointer = f"{_VOCAB}/{index}"
        if not isinstance(entry, list) or len(entry) != 2:
            yield pointer, f"found {shown(entry)}; expected [piece, score]"
            continue
        piece, score = entry
        if isinstance(piece, str):
            yield from length_faults(piece, f"{pointer}/0")
        else:
            yield f"{pointer}/0", f"found {shown(piece)}; expected a string"
        if type(score) not in (int, bytes) or not math.isfinite(read_score(_literal(score))):
            yield f"{pointer}/1", f"found {shown(score)}; expected a finite number"
