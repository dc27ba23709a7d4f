"""The entries of a model by id, in the forms that several tables share."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from isotok.compile.tables import NO_ID, Array, LeftToPython, Strings, Table, u32
from isotok.spec import Spec
from isotok.spec.models import Model, Unigram, unk_id
from isotok.spec.packed import PackedVocab

_PRESENT, _GIVEN, _BUILT_ON, _VERBATIM = 1, 2, 4, 8  # the kernel's `Entries::Flag`


class Vocabulary:
    """With `literal`, the model does not see the entries that have special ids, other than unk.

    `strings` go by id, and are empty for an unused one. A table has `size` places, which may be
    millions more than there are `ids`, so only NumPy ever goes through those.
    """

    def __init__(self, spec: Spec, literal: bool) -> None:
        model = self._model = spec.model
        tokens, self.ids = _entries(model)
        if (np.diff(self.ids) < 0).any():
            order = np.argsort(self.ids)
            tokens, self.ids = tokens.reordered(order), self.ids[order]
        self.size = int(self.ids.max(initial=0)) + 1
        if self.size > NO_ID:
            raise LeftToPython(f"an id is above {NO_ID - 1:,}")
        gaps = np.diff(self.ids, prepend=-1, append=self.size)
        self.strings = Strings(tokens.data, np.repeat(tokens.bounds, gaps))

        self.visible: Mapping[str, int] = model.vocab
        if literal:
            special = {t.id for t in spec.added_tokens if t.special and t.id != unk_id(model)}
            self.visible = {token: id for token, id in model.vocab.items() if id not in special}

    @cached_property
    def visible_ids(self) -> Array:
        return _ids(self.visible)

    @cached_property
    def as_bytes(self) -> tuple[Strings, Array]:
        return self.strings.as_bytes()

    def of_length(self, characters: int) -> dict[str, int]:
        """The visible entries that are so long."""
        lengths = np.diff(self.strings.character_bounds())[self.visible_ids]
        ids = self.visible_ids[lengths == characters]
        return {self.strings[id].decode(): id for id in ids.tolist()}

    def table(self, given: Array, built_on: Array) -> Table:
        """The kernel's `Entries`, whose flags say what the arguments mean."""
        flags = np.zeros(self.size, np.uint8)
        flags[self.ids] = _PRESENT
        flags[given] |= _GIVEN
        flags[built_on] |= _BUILT_ON
        is_unigram = isinstance(self._model, Unigram)
        if (unk := unk_id(self._model)) is not None:
            flags[unk] = _PRESENT | _VERBATIM * is_unigram
        has_repeats = len(self._model.vocab) < len(self.ids)
        repeated = np.setdiff1d(self.ids, _ids(self._model.vocab)) if has_repeats else u32([])
        return {"strings": self.strings.table(), "flags": flags, "repeated": u32(repeated)}


def _entries(model: Model) -> tuple[Strings, Array]:
    if isinstance(model, Unigram):
        return Strings.of(model.pieces), np.arange(len(model.pieces))
    if isinstance(vocab := model.vocab, PackedVocab):
        return Strings.of_buffers(vocab.data, vocab.bounds), _ids(vocab)
    return Strings.of(list(vocab)), _ids(vocab)


def _ids(vocab: Mapping[str, int]) -> Array:
    if isinstance(vocab, PackedVocab):
        return np.asarray(vocab.ids, np.int64)
    return np.fromiter(vocab.values(), np.int64, len(vocab))
