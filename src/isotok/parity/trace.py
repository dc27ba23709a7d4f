"""Follow one text through every stage of the reference pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from isotok.parity.spelling import described, quoted
from isotok.parity.steps import steps
from isotok.parity.subject import Subject
from isotok.reference.models.bpe import BPE, Merge
from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece, Span
from isotok.reference.pre_tokenizers import pre_tokenize
from isotok.spec.models import Unigram


class Part(NamedTuple):
    """A piece of text or, once it has an id, a token."""

    text: str
    id: int | None = None


class Work(NamedTuple):
    """How the model made the tokens of one piece."""

    piece: str
    moves: list[str]


@dataclass(frozen=True)
class Stage:
    role: str
    detail: str
    parts: list[Part]
    work: tuple[Work, ...] = ()


class Token(NamedTuple):
    id: int
    string: str
    span: Span | None  # in code points of the input; None for a token of the template


@dataclass(frozen=True)
class Trace:
    model: str
    text: str
    stages: list[Stage]
    tokens: list[Token]
    decoded: str


def trace(subject: Subject, text: str) -> Trace:
    encoded = subject.tok(
        text, return_offsets_mapping=True, return_special_tokens_mask=True, verbose=False, seed=0
    )
    ids = encoded["input_ids"]
    columns = ids, encoded.tokens(), encoded["offset_mapping"], encoded["special_tokens_mask"]
    tokens = [
        Token(id, string, None if of_template else (span[0], span[1]))
        for id, string, span, of_template in zip(*columns, strict=True)
    ]
    stages = list(_stages(subject, text))
    if processors := [step.name for step in steps(subject.spec, "post_processor")]:
        parts = [Part(token.string, token.id) for token in tokens]
        stages.append(Stage("post-processor", ", ".join(processors), parts))
    return Trace(subject.source.name, text, stages, tokens, subject.tok.decode(ids))


def _stages(subject: Subject, text: str) -> Iterator[Stage]:
    spec, pipeline = subject.spec, subject.pipeline
    sought = {token.normalized for token in spec.added_tokens}

    def stage(role: str, detail: str) -> Stage:
        return Stage(role, detail, [Part(piece.text, piece.added_id) for piece in pieces])

    pieces = pipeline.find_added([Piece.of(text)], False, subject.specials)
    if False in sought:
        yield stage("added tokens", "in the raw text")
    for _, step in steps(spec, "normalizer"):
        pieces = [normalize(step, piece) if piece.added_id is None else piece for piece in pieces]
        yield stage("normalizer", described(step))
    pieces = pipeline.find_added(pieces, True, subject.specials)
    if True in sought:
        yield stage("added tokens", "in the normalized text")
    for _, step in steps(spec, "pre_tokenizer"):
        cut = (pre_tokenize(step, piece) if piece.added_id is None else [piece] for piece in pieces)
        pieces = [part for parts in cut for part in parts]
        yield stage("pre-tokenizer", described(step))
    parts = [Part(token.string, token.id) for token in pipeline.run_model(text, pieces)]
    distinct = dict.fromkeys(piece.text for piece in pieces if piece.added_id is None)
    work = (Work(piece, _moves(subject, piece)) for piece in distinct)
    yield Stage("model", described(spec.model), parts, tuple(each for each in work if each.moves))


def _moves(subject: Subject, piece: str) -> list[str]:
    model, spec = subject.pipeline.model, subject.spec.model
    if isinstance(model, BPE):
        return _merges(model, piece)
    if isinstance(spec, Unigram):
        entries = model.tokenize(piece)
        return [
            f"{quoted(entry.string)} "
            + ("is unknown" if entry.id == spec.unk_id else f"scores {spec.scores[entry.id]:g}")
            for entry in entries
        ]
    return []


def _merges(model: BPE, piece: str) -> list[str]:
    merges: list[Merge] = []
    entries = model.tokenize(piece, observe=merges.append)
    symbols = [model.strings[symbol.id] for symbol in model.start_symbols(piece)]
    if symbols == [piece]:
        return []
    if not merges and [entry.string for entry in entries] == [piece]:
        return ["is an entry as a whole, so ignore_merges skips the merges"]
    start = f"starts as {' '.join(map(quoted, symbols))}" if symbols else "has no known symbol"
    return [start] + [
        f"merge {merge.rank}: {quoted(merge.left)} + {quoted(merge.right)} -> "
        f"{quoted(merge.result)}"
        for merge in merges
    ]
