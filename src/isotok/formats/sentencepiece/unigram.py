"""SentencePiece's Unigram model."""

import struct

from isotok.formats.file import Opened
from isotok.formats.sentencepiece.cuts import Cuts
from isotok.formats.sentencepiece.proto import NORMAL, UNKNOWN, USER_DEFINED, Piece, Proto
from isotok.spec import Spec
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import Unigram
from isotok.spec.problems import shown

_ROUNDING = "where two segmentations nearly tie, sentencepiece's 32-bit sums can pick the other"


def open_unigram(proto: Proto, cuts: Cuts) -> Opened:
    lowest = min((piece.score for piece in proto.pieces if piece.kind == NORMAL), default=0.0)
    uncut = set(cuts.uncut)
    # A reserved piece that cannot be cut is made to lose against its characters. That lowers the
    # score of unk, which is harmless if unk never competes with a piece.
    for text in [*cuts.uncut, *(proto.texts(NORMAL, USER_DEFINED) if uncut else ())]:
        if not cuts.characters.issuperset(text):
            problem = f"text could give the reserved piece {shown(cuts.uncut[0])}"
            raise proto.file.error(f"{problem}, as it never does in sentencepiece")

    def score(piece: Piece) -> float:
        if piece.kind == NORMAL:
            return piece.score
        if piece.kind == USER_DEFINED:
            return _single(0.1 * (len(piece.text.encode()) - 1))
        return lowest * len(piece.text) - 1 if piece.text in uncut else max(lowest, 0.0)

    model = Unigram(
        [piece.text for piece in proto.pieces],
        list(map(score, proto.pieces)),
        unk_id=[piece.kind for piece in proto.pieces].index(UNKNOWN),
        byte_fallback=bool(proto.options["byte_fallback"]),
    )
    steps = pre.Sequence((*cuts.between_words(), *cuts.in_reserved()))
    return Opened(Spec(model, pre_tokenizer=steps), caveats=(_ROUNDING,))


def _single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])
