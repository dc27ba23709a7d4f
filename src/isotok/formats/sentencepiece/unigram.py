"""SentencePiece's Unigram model. It takes a text as a whole, since its sums round by their size."""

from collections.abc import Callable
from dataclasses import replace

from isotok.formats.file import Opened
from isotok.formats.sentencepiece.cuts import Cuts
from isotok.formats.sentencepiece.proto import (
    NORMAL,
    UNKNOWN,
    USER_DEFINED,
    Piece,
    Proto,
    unsavable,
)
from isotok.reference.models.unigram import single
from isotok.spec import Spec
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import Unigram
from isotok.spec.problems import shown
from isotok.spec.sentencepiece import Unigram32

_ROUNDING = "where two segmentations nearly tie, 64-bit sums can pick the other"


def open_unigram(proto: Proto, cuts: Callable[[], Cuts]) -> Opened:
    lowest = min((piece.score for piece in proto.pieces if piece.kind == NORMAL), default=0.0)

    def score(piece: Piece) -> float:
        if piece.kind == USER_DEFINED:
            return single(0.1 * (len(piece.text.encode()) - 1))
        return piece.score if piece.kind == NORMAL else max(lowest, 0.0)

    kinds = [piece.kind for piece in proto.pieces]
    model = Unigram32(
        [piece.text for piece in proto.pieces],
        list(map(score, proto.pieces)),
        unk_id=kinds.index(UNKNOWN),
        byte_fallback=bool(proto.options["byte_fallback"]),
        reserved=frozenset(id for id, k in enumerate(kinds) if k not in (NORMAL, USER_DEFINED)),
    )

    def for_saving(spec: Spec) -> Spec:
        steps = pre.Sequence((*cuts().between_words(), *cuts().in_reserved()))
        return replace(spec, model=_saved(model, proto, cuts()), pre_tokenizer=steps)

    return Opened(Spec(model), for_saving=for_saving, saved_differences=(_ROUNDING,))


def _saved(model: Unigram32, proto: Proto, cuts: Cuts) -> Unigram:
    """A reserved piece that cannot be cut is made to lose against its characters.

    That lowers the score of unk, which is harmless if unk never competes with a piece.
    """
    uncut, lowest = set(cuts.uncut), min(model.scores)
    for text in [*uncut, *(proto.texts(NORMAL, USER_DEFINED) if uncut else ())]:
        if not cuts.characters.issuperset(text):
            raise unsavable(proto, f"keep the reserved piece {shown(cuts.uncut[0])} out of text")
    scores = [
        lowest * len(text) - 1 if text in uncut else score
        for text, score in zip(model.pieces, model.scores, strict=True)
    ]
    return Unigram(model.pieces, scores, model.unk_id, model.byte_fallback)
