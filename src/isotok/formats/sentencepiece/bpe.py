"""SentencePiece's BPE: merge the neighbours that spell the best piece, the leftmost of equals."""

from collections.abc import Iterator, Mapping
from itertools import islice

from isotok.formats.file import Opened
from isotok.formats.ranks import merges_of
from isotok.formats.sentencepiece.cuts import Cuts, user_defined_split, whole_text_splits
from isotok.formats.sentencepiece.proto import NORMAL, UNKNOWN, UNUSED, USER_DEFINED, Proto
from isotok.formats.sentencepiece.ties import by_score, competing_pieces
from isotok.spec import Spec
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import BPE, Merges
from isotok.spec.problems import shown


def open_bpe(proto: Proto, cuts: Cuts) -> Opened:
    costs = {piece.text: -piece.score for piece in proto.pieces if piece.kind == NORMAL}
    _refuse_reachable_reserved(proto, cuts, costs)
    merges = _merges(costs)
    differences = [*_ties(costs, merges), *_missing_characters(proto, costs, cuts)]
    steps = user_defined_split(proto)
    # A user-defined piece is cut out and looked up whole. Since all pieces are then looked up
    # whole, the reserved ones must be cut apart, and so must those that merging does not give.
    if steps:
        unreachable = {text: parts for text in costs if len(parts := by_score(text, costs)) > 1}
        steps += [] if unreachable else cuts.between_words()
        steps += [*cuts.in_reserved(), *whole_text_splits(proto, unreachable)]
    model = BPE(
        {piece.text: token_id for token_id, piece in enumerate(proto.pieces)},
        merges,
        unk_token=proto.texts(UNKNOWN)[0],
        fuse_unk=True,
        byte_fallback=bool(proto.options["byte_fallback"]),
        ignore_merges=bool(steps),
    )
    splits = pre.Sequence(tuple(steps)) if steps else None
    return Opened(Spec(model, pre_tokenizer=splits), differences=tuple(differences))


def _refuse_reachable_reserved(proto: Proto, cuts: Cuts, costs: Mapping[str, float]) -> None:
    for text in proto.texts(UNUSED):
        if merges_of([text], costs).left:
            raise proto.file.error(
                f"sentencepiece would merge into the unused {shown(text)} and undo it"
            )
    has_lookups = bool(proto.texts(USER_DEFINED))
    for text in cuts.uncut:
        if len(text) == 1 or has_lookups:
            problem = f"text could give the reserved piece {shown(text)}"
            raise proto.file.error(f"{problem}, as it never does in sentencepiece")


def _merges(costs: Mapping[str, float]) -> Merges:
    """Among equals the longer left half goes first: in a run, that is the one further left."""
    found = merges_of(costs, costs)
    pairs = sorted(
        zip(found.left, found.right, strict=True),
        key=lambda pair: (costs[pair[0] + pair[1]], -len(pair[0])),
    )
    return Merges([left for left, _ in pairs], [right for _, right in pairs])


def _ties(costs: Mapping[str, float], merges: Merges) -> Iterator[str]:
    for pair in islice(competing_pieces(costs, merges), 1):
        pieces = f"pieces of equal score, such as {' and '.join(map(shown, sorted(pair)))}"
        yield f"where {pieces}, compete, sentencepiece takes the leftmost"


def _missing_characters(proto: Proto, costs: Mapping[str, float], cuts: Cuts) -> Iterator[str]:
    """SentencePiece merges a character that is no piece too. Here it is unk, or bytes, at once."""
    # A cut between two such characters would also make two unks of one.
    cuts_unks = bool(proto.texts(USER_DEFINED)) and not proto.options["byte_fallback"]
    for text in costs:
        if not cuts.characters.issuperset(text):
            first, *rest = by_score(text, costs)
            if not rest or (cuts_unks and first not in costs and rest[0] not in costs):
                yield f"{shown(text)} has a character that is no piece"
                return
