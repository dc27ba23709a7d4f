"""The entries of a model by id, in the forms that several tables share."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from isotok.compile.tables import NO_ID, Array, LeftToPython, Strings, Table, u32
from isotok.spec import Spec
from isotok.spec.models import Unigram, unk_id

_PRESENT, _GIVEN, _BUILT_ON, _VERBATIM = 1, 2, 4, 8  # the kernel's `Entries::Flag`


class Vocabulary:
    """With `literal`, the model does not see the entries that have special ids, other than unk.

    `tokens` has the string of each of `ids`. A table has `size` places, which may be millions more,
    so only NumPy ever goes through those.
    """

    def __init__(self, spec: Spec, literal: bool) -> None:
        model = self._model = spec.model
        self.tokens = list(model.pieces if isinstance(model, Unigram) else model.vocab)
        self.ids = np.arange(len(self.tokens)) if isinstance(model, Unigram) else _ids(model.vocab)
        if (np.diff(self.ids) < 0).any():
            order = np.argsort(self.ids)
            self.ids, self.tokens = self.ids[order], np.array(self.tokens, object)[order].tolist()
        self.size = int(self.ids.max(initial=0)) + 1
        if self.size > NO_ID:
            raise LeftToPython(f"an id is above {NO_ID - 1:,}")

        self.visible: Mapping[str, int] = model.vocab
        if literal:
            special = {t.id for t in spec.added_tokens if t.special and t.id != unk_id(model)}
            self.visible = {token: id for token, id in model.vocab.items() if id not in special}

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


def _ids(vocab: Mapping[str, int]) -> Array:
    return np.fromiter(vocab.values(), np.int64, len(vocab))
