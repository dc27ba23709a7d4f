"""Find places where text can be cut without changing its ids.

Invariant: if a cut is reported between `left` and `right`, then
`ids(left + right) == ids(left) + ids(right)`, whatever surrounds them. The kernel tells each side
that the cut is no real edge, so steps such as Prepend and Strip leave it alone.

A cut is decided by the characters on its two sides or, before a space, also by the character after
the space. `rules` says what each step needs of those; `proof` combines that over the pipeline; and
`classes` squeezes the result into the 16 by 16 classes of the vector code. `inner` adds cuts that
need to know more than a class. Added tokens have no part in this: by the `labels`, the kernel takes
back the cuts that they could spoil.

Missing a cut only costs speed; reporting a false one gives wrong ids, so a step we cannot reason
about allows none. The tests try every short string of class members against the reference engine.
"""

from collections.abc import Sequence

from isotok.compile import steps
from isotok.compile.bpe import Bpe
from isotok.compile.cuts.classes import class_tables
from isotok.compile.cuts.inner import inner_table
from isotok.compile.cuts.labels import label_table
from isotok.compile.cuts.proof import prove
from isotok.compile.cuts.rules import rules_of
from isotok.compile.steps import Step
from isotok.compile.tables import Table


def cuts_table(
    normalizer: Sequence[Step], pre_tokenizer: Sequence[Step], model: Bpe | None
) -> Table:
    """The kernel's `Cuts`."""
    pipeline = (*normalizer, *pre_tokenizer)
    rules, normalized = rules_of(normalizer, pre_tokenizer, model)
    inner = inner_table(pipeline, model)
    return {
        **class_tables(prove(rules), may_cut_words=model is not None and model.drops_nothing()),
        "inner": [inner] if inner else [],
        "noticed_edges": _noticed_edges(pipeline),
        "labels": {
            "ends": label_table(normalized.left),
            "starts": label_table(normalized.right),
            "notices_edge": normalized.notices_edge,
            "space_hides_edge": normalized.space_hides_edge,
        },
    }


def _noticed_edges(pipeline: Sequence[Step]) -> int:
    """The edges at which a snippet may give other ids, and so needs its own entry in the cache."""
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
