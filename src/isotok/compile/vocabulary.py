"""The strings of a Spec by id, in the forms that several tables share."""

import json
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from isotok.compile.tables import NO_ID, Array, LeftToPython, Strings, Table
from isotok.reference.added_tokens import spellings
from isotok.reference.models import unk_id
from isotok.spec import Spec
from isotok.spec.models import Unigram


class Vocabulary:
    """With `literal`, the model does not see the entries that have special ids, other than unk."""

    def __init__(self, spec: Spec, literal: bool) -> None:
        model = spec.model
        self.spec, self.added = spec, spellings(spec)
        entries = model.pieces if isinstance(model, Unigram) else list(model.vocab)
        ids = np.arange(len(entries)) if isinstance(model, Unigram) else _ids(model.vocab)
        size = max([int(ids.max(initial=0)), *(token.id for _, token in self.added)]) + 1
        if size > NO_ID:
            raise LeftToPython(f"an id is above {NO_ID - 1:,}")
        self.in_model = np.zeros(size, bool)
        self.in_model[ids] = True
        by_id = np.full(size, "", object)
        by_id[[token.id for _, token in self.added]] = [text for text, _ in self.added]
        by_id[ids] = entries
        self.tokens: list[str] = by_id.tolist()

        special = {t.id for t in spec.added_tokens if t.special and t.id != unk_id(model)}
        self.special = {id for id in special if model.vocab.get(self.tokens[id]) == id}
        self.visible: Mapping[str, int] = model.vocab
        if literal:
            self.visible = {token: id for token, id in model.vocab.items() if id not in special}

    @cached_property
    def visible_ids(self) -> Array:
        return _ids(self.visible)

    @cached_property
    def strings(self) -> Strings:
        return Strings.of(self.tokens)

    @cached_property
    def as_bytes(self) -> tuple[Strings, Array]:
        """See `Strings.of_symbols`."""
        return Strings.of_symbols(self.tokens)

    def table(self) -> Table:
        """What, with `strings`, answers questions about the vocabulary without the Spec."""
        added = {
            "spellings": [(token.id, text) for text, token in self.added],
            "contents": {token.content: token.id for token in self.spec.added_tokens},
        }
        return {"in_model": self.in_model, "added": json.dumps(added).encode()}


def _ids(vocab: Mapping[str, int]) -> Array:
    return np.fromiter(vocab.values(), np.int64, len(vocab))
