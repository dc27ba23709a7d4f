"""The strings of a Spec by id, in the forms that several tables share."""

import json
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from isotok.compile.tables import NO_ID, Array, LeftToPython, Strings, Table, distinct
from isotok.reference.added_tokens import spellings
from isotok.reference.models import unk_id
from isotok.spec import Spec
from isotok.spec.models import Unigram


class Vocabulary:
    """With `literal`, the model does not see the entries that have special ids, other than unk.

    `tokens` has the string of each of `ids`. A table has `size` places, which may be millions more,
    so only NumPy ever goes through those.
    """

    def __init__(self, spec: Spec, literal: bool) -> None:
        model = spec.model
        self.spec, self.added = spec, spellings(spec)
        entries = model.pieces if isinstance(model, Unigram) else list(model.vocab)
        ids = np.arange(len(entries)) if isinstance(model, Unigram) else _ids(model.vocab)
        added_ids = np.array([token.id for _, token in self.added], np.int64)
        self.ids = distinct(np.append(ids, added_ids))
        self.size = int(self.ids.max(initial=0)) + 1
        if self.size > NO_ID:
            raise LeftToPython(f"an id is above {NO_ID - 1:,}")
        self.in_model = np.zeros(self.size, bool)
        self.in_model[ids] = True
        tokens = np.empty(len(self.ids), object)
        tokens[self.ids.searchsorted(added_ids)] = [text for text, _ in self.added]
        tokens[self.ids.searchsorted(ids)] = entries
        self.tokens: list[str] = tokens.tolist()

        special = {t.id for t in spec.added_tokens if t.special and t.id != unk_id(model)}
        self.special = {id for id in special if model.vocab.get(self.tokens[self.place(id)]) == id}
        self.visible: Mapping[str, int] = model.vocab
        if literal:
            self.visible = {token: id for token, id in model.vocab.items() if id not in special}

    def place(self, id: int) -> int:
        """Its index in `ids` and `tokens`."""
        return int(self.ids.searchsorted(id))

    def by_id(self, strings: Strings) -> Strings:
        """`strings`, one for each of `ids`, numbered by id. An unused id gets an empty one."""
        gaps = np.diff(self.ids, prepend=-1, append=self.size)
        return Strings(strings.data, np.repeat(strings.bounds, gaps))

    @cached_property
    def visible_ids(self) -> Array:
        return _ids(self.visible)

    @cached_property
    def strings(self) -> Strings:
        return self.by_id(Strings.of(self.tokens))

    @cached_property
    def as_bytes(self) -> tuple[Strings, Array]:
        """See `Strings.of_symbols`."""
        strings, foreign = Strings.of_symbols(self.tokens)
        return self.by_id(strings), self.ids[foreign]

    def table(self) -> Table:
        """What, with `strings`, answers questions about the vocabulary without the Spec."""
        added = {
            "spellings": [(token.id, text) for text, token in self.added],
            "contents": {token.content: token.id for token in self.spec.added_tokens},
        }
        return {"in_model": self.in_model, "added": json.dumps(added).encode()}


def _ids(vocab: Mapping[str, int]) -> Array:
    return np.fromiter(vocab.values(), np.int64, len(vocab))
