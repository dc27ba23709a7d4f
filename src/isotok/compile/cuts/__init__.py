"""Find places where text can be cut without changing its ids.

Invariant: if a cut is reported between `left` and `right`, then
`ids(left + right) == ids(left) + ids(right)`, whatever surrounds them. The kernel tells each side
that the cut is no real edge, so steps such as Prepend and Strip leave it alone.

A cut is decided by the characters on its two sides or, before a space, also by the character after
the space. `rules` says what each step needs of those; `proof` combines that over the pipeline; and
`classes` squeezes the result into the 16 by 16 classes of the vector code. `inner` adds cuts that
need to know more than a class.

Missing a cut only costs speed; reporting a false one gives wrong ids, so a step we cannot reason
about allows none. The tests try every short string of class members against the reference engine.
"""

from collections.abc import Sequence

from isotok.compile import steps
from isotok.compile.bpe import Bpe
from isotok.compile.cuts.classes import class_tables
from isotok.compile.cuts.inner import inner_table
from isotok.compile.cuts.proof import prove
from isotok.compile.cuts.rules import rules_of
from isotok.compile.steps import Step
from isotok.compile.tables import Table


def chunks_table(pipeline: Sequence[Step], model: Bpe | None) -> Table:
    """The step that cuts text for the cache, given all that comes after it."""
    added = [
        t for step in pipeline if isinstance(step, steps.AddedTokens) for t in step.tokens.values()
    ]
    inner = inner_table(pipeline, model)
    return {
        "kind": "chunks",
        **class_tables(prove(rules_of(pipeline, model))),
        "inner": [inner] if inner else [],
        "noticed_edges": _noticed_edges(pipeline),
        "notices_specials": any(token.special for token in added),
    }


def _noticed_edges(pipeline: Sequence[Step]) -> int:
    """The edges at which a chunk may give other ids, and so needs its own entry in the cache."""
    edges, was_split = 0, False
    for step in pipeline:
        match step:
            case steps.Split():
                was_split = True  # its pieces have real edges all round
            case steps.Strip(sides):
                edges |= sides
            case steps.Prepend(only_first=True):
                edges |= steps.TEXT_START
            case steps.Prepend() if not was_split:
                edges |= steps.START
    return edges
