"""SentencePiece's BPE: merge the neighbours that spell the best piece, the leftmost of equals."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from isotok.formats.file import Opened
from isotok.formats.ranks import merges_of
from isotok.formats.sentencepiece.cuts import Cuts, user_defined_split
from isotok.formats.sentencepiece.proto import NORMAL, UNKNOWN, UNUSED, USER_DEFINED, Proto
from isotok.spec import Spec
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import BPE, Merges
from isotok.spec.problems import shown

_LONGEST_TIED_RUN = 64


def open_bpe(proto: Proto, cuts: Cuts) -> Opened:
    costs = {piece.text: -piece.score for piece in proto.pieces if piece.kind == NORMAL}
    _refuse_reachable_reserved(proto, cuts, costs)
    merges = _merges(costs)
    caveats = [*_ties(costs, merges), *_missing_characters(costs, cuts)]
    steps = user_defined_split(proto)
    # A user-defined piece is cut out and looked up whole. Since all pieces are then looked up
    # whole, the reserved ones must be cut apart, and the others must be what merging gives.
    if steps:
        unreachable = [text for text in costs if len(_by_score(text, costs)) > 1]
        caveats += [
            f"a text that is just {shown(text)}, or another piece that no merge reaches, is one id"
            for text in unreachable[:1]
        ]
        steps += [] if unreachable else cuts.between_words()
        steps += cuts.in_reserved()
    model = BPE(
        {piece.text: token_id for token_id, piece in enumerate(proto.pieces)},
        merges,
        unk_token=proto.texts(UNKNOWN)[0],
        fuse_unk=True,
        byte_fallback=bool(proto.options["byte_fallback"]),
        ignore_merges=bool(steps),
    )
    splits = pre.Sequence(tuple(steps)) if steps else None
    return Opened(Spec(model, pre_tokenizer=splits), caveats=tuple(caveats))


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
    """Ranks cannot say "leftmost of equals". For runs of one character, both ways are tried."""
    pairs = list(zip(merges.left, merges.right, strict=True))
    ranks = {pair: float(rank) for rank, pair in enumerate(pairs)}
    for _, group in groupby(map("".join, pairs), key=costs.__getitem__):
        tied = sorted(set(group), key=lambda text: (len(text), text))
        if len(tied) == 1:
            continue
        longest = len(tied[-1])
        if len(set("".join(tied))) == 1 and longest <= _LONGEST_TIED_RUN:
            runs = (tied[0][0] * length for length in range(4 * longest))
            if all(_by_score(run, costs) == _merged(run, ranks.get) for run in runs):
                continue
        pieces = f"pieces of equal score, such as {shown(tied[0])} and {shown(tied[1])}"
        yield f"where {pieces}, overlap, sentencepiece takes the leftmost"
        return


def _missing_characters(costs: Mapping[str, float], cuts: Cuts) -> Iterator[str]:
    for text in costs:
        if not cuts.characters.issuperset(text):
            yield f"{shown(text)} has a character that is no piece, so only sentencepiece finds it"
            return


def _by_score(text: str, costs: Mapping[str, float]) -> list[str]:
    return _merged(text, lambda pair: costs.get(pair[0] + pair[1]))


def _merged(text: str, cost_of: Callable[[tuple[str, str]], float | None]) -> list[str]:
    parts = list(text)
    while choices := [
        (cost, index)
        for index in range(len(parts) - 1)
        if (cost := cost_of((parts[index], parts[index + 1]))) is not None
    ]:
        _, index = min(choices)
        parts[index : index + 2] = [parts[index] + parts[index + 1]]
    return parts
