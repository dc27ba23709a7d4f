"""The tables of a BPE model.

Most models are *plain*: they have no prefix or suffix, and neither unk nor a fallback byte takes
part in a merge. A token's string then says which symbols it was made of. Whatever surrounds those
symbols, the merges among them come in the same order as they would alone. So:

- Only one merge can ever make a given token: the last one when its string is encoded alone. All
  others are left out, and so are the tokens that no merge reaches.
- A piece that spells a reachable token is that token, and can be looked up whole.
- Where no merge has two characters side by side, the piece can be cut between them: see `joints`.
- A character can start out as its token if no neighbour can take a byte of it, and every merge that
  makes it comes before every merge that uses it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from isotok import _kernel
from isotok.compile.charmap import CharMap
from isotok.compile.joints import Joints
from isotok.compile.models import fallback_ids, unk_fields
from isotok.compile.tables import NO_ID, Array, LeftToPython, Table, u32
from isotok.compile.vocabulary import Vocabulary
from isotok.spec.models import BPE
from isotok.unicode.byte_symbols import SYMBOLS
from isotok.unicode.charset import CODE_SPACE

_BITS, _GRID = 21, 257  # as in the kernel's `Merges`
_NONE = (1 << _BITS) - 1
_NEVER_IN_UTF8 = [0xC0, 0xC1, *range(0xF5, 0x100)]


def reads_bytes(model: BPE, vocabulary: Vocabulary) -> bool:
    """Can the model take raw bytes in place of the symbols that spell them?"""
    if model.continuing_subword_prefix or model.end_of_word_suffix:
        return False
    drops_the_unknown = model.unk_token is None and not model.byte_fallback
    return drops_the_unknown or all(symbol in vocabulary.visible for symbol in SYMBOLS)


class _Merges(NamedTuple):
    """Ids, in the order of rank."""

    left: Array
    right: Array
    result: Array

    def only(self, chosen: Array) -> _Merges:
        return _Merges(self.left[chosen], self.right[chosen], self.result[chosen])


class Bpe:
    def __init__(self, model: BPE, vocabulary: Vocabulary, of_bytes: bool) -> None:
        if model.dropout:
            raise LeftToPython("BPE dropout is random")
        self._model, self._vocabulary, self._of_bytes = model, vocabulary, of_bytes
        self._unk = unk_fields(model.unk_token, vocabulary)
        self._words, self._ids = vocabulary.strings, vocabulary.visible_ids
        if of_bytes:
            self._words, foreign = vocabulary.as_bytes
            self._ids = self._ids[~np.isin(self._ids, foreign)]
            self._bytes = np.array([vocabulary.visible.get(symbol, NO_ID) for symbol in SYMBOLS])
        else:
            self._bytes = np.array(fallback_ids(model.byte_fallback, vocabulary))
        self._characters = [] if of_bytes else self._find_characters()

        self._merges = self._distinct_merges()
        self._reachable, self.joints = np.array([], int), None
        if self._is_plain():
            self._keep_what_can_happen()
            self.joints = Joints(self._words, self._merges.left, self._merges.right)
        # If merging reaches every entry, `ignore_merges` changes nothing.
        self._looks_up_more = model.ignore_merges and len(self._reachable) < len(self._ids)

    def solid_characters(self) -> CharMap | None:
        """The characters between which `joints` alone decides on a cut of the *text*, if any."""
        if self._of_bytes or self._looks_up_more or not self.joints:
            return None
        return self.spelled_characters()

    def spelled_characters(self) -> CharMap:
        """Those that neither become unk nor lose a byte. Of bytes, only three are looked at."""
        if self._is_complete():
            return CharMap.of_dict({}, 1)
        if not self._of_bytes:
            return CharMap.of_chars(self._characters[0])
        present = self._bytes != NO_ID
        tails = present[0x80:0xC0]
        spelled = (present[0xE0:0xF0, None, None] & tails[:, None] & tails).ravel()
        spelled[:0x800] = False
        return CharMap.of_array(spelled)

    def drops_nothing(self) -> bool:
        """A dropped character shifts the offsets of all later ones in its word."""
        return self._is_complete() or self._model.unk_token is not None

    def listed_ids(self) -> Array:
        """The tokens that are looked up whole."""
        return self._ids if self._looks_up_more else self._reachable

    def unreachable_entries(self) -> list[str]:
        """The pieces that `ignore_merges` finds, and merging would not."""
        if not self._looks_up_more:
            return []
        ids = self._ids[~np.isin(self._ids, self._reachable)]
        return [text for id in ids if (text := self._words[id].decode(errors="ignore"))]

    def table(self) -> Table:
        numbering = self._numbering()
        table = {
            "kind": "bpe",
            **self._merging_tables(numbering),
            "lexicon": self._words.lexicon(self.listed_ids()),
        }
        if self.joints:
            table["joints"] = self.joints.table()
        if self.joints and self._of_bytes:
            table["wholes"] = self._whole_characters(numbering).table(np.uint32)
        return table

    def _find_characters(self) -> list[dict[int, int]]:
        """The id of each character: plain, with the prefix, with the suffix, and with both."""
        prefix, suffix = self._model.continuing_subword_prefix, self._model.end_of_word_suffix

        def between(before: str, after: str) -> dict[int, int]:
            size = len(before) + 1 + len(after)
            return {
                ord(token[len(before)]): id
                for token, id in self._vocabulary.of_length(size).items()
                if token.startswith(before) and token.endswith(after)
            }

        affixes = [("", ""), (prefix, ""), ("", suffix), (prefix, suffix)]
        found = {pair: between(*pair) for pair in set(affixes)}
        if self._model.byte_fallback and len(found) > 1:
            raise LeftToPython("BPE spells its prefix or suffix in fallback bytes")
        return [found[pair] for pair in affixes]

    def _distinct_merges(self) -> _Merges:
        """A repeated pair keeps its last rank."""
        merges = _Merges(*(np.asarray(column, np.int64) for column in self._model.merge_ids))
        pairs = merges.left << 32 | merges.right
        if (np.diff(np.sort(pairs)) == 0).any():
            _, from_end = np.unique(pairs[::-1], return_index=True)
            merges = merges.only(np.sort(len(pairs) - 1 - from_end))
        return merges.only(np.isin(merges.result, self._ids, kind="table"))

    def _is_plain(self) -> bool:
        if self._model.continuing_subword_prefix or self._model.end_of_word_suffix:
            return False
        stand_ins = [] if self._of_bytes else [self._unk["unk"], *self._bytes]
        operands = np.append(self._merges.left, self._merges.right)
        return not np.isin(operands, [id for id in stand_ins if id != NO_ID]).any()

    def _is_complete(self) -> bool:
        """Is every character spelled somehow, with nothing dropped and no unk?"""
        present = self._bytes != NO_ID
        present[_NEVER_IN_UTF8] = True
        if not self._of_bytes:
            present[[char for char in self._characters[0] if char < 0x80]] = True
        return bool(present.all())

    def _keep_what_can_happen(self) -> None:
        numbering = self._numbering()
        found = _kernel.last_merges(self._merging_tables(numbering), self._words.table())
        ranks = np.frombuffer(found, np.uint32)[self._ids].astype(int) - numbering.first_rank
        ids, ranks = self._ids[ranks >= 0], ranks[ranks >= 0]
        self._merges = self._merges.only(np.sort(ranks[self._merges.result[ranks] == ids]))
        singles = self._bytes if self._of_bytes else np.array([*self._characters[0].values()], int)
        self._reachable = np.append(singles[singles != NO_ID], self._merges.result)

    def _numbering(self) -> _Numbering:
        different = {id(found): found for found in self._characters}.values()
        characters = [found[char] for found in different for char in sorted(found)]
        starts = dict.fromkeys([*characters, *self._bytes.tolist(), self._unk["unk"]])
        starts.pop(NO_ID, None)
        return _Numbering(np.array(list(starts), int), self._merges, self._vocabulary.size)

    def _merging_tables(self, numbering: _Numbering) -> Table:
        def symbols(ids: list[int]) -> Array:
            return numbering.symbol_of.take(np.array(ids, int), mode="clip")

        def by_character(found: dict[int, int]) -> Table:
            values = dict(zip(found, symbols(list(found.values())).tolist(), strict=True))
            return CharMap.of_dict(values).table(np.uint32)

        different = {id(found): found for found in self._characters}
        tables = {key: by_character(found) for key, found in different.items()}
        alphabet = {
            "bytes": u32(symbols(self._bytes.tolist())),
            "byte_widths": bytes(len(symbol.encode()) for symbol in SYMBOLS),
            "characters": [tables[id(found)] for found in self._characters],
            "unk": int(symbols([self._unk["unk"]])[0]),
            "no_unk": self._unk["no_unk"],
            "fuse_unk": self._model.fuse_unk,
            "complete": self._is_complete(),
        }
        return {"alphabet": alphabet, "merges": numbering.table()}

    def _whole_characters(self, numbering: _Numbering) -> CharMap:
        """The symbol of each character whose bytes may be merged in advance, or 0."""
        left, right, made = numbering.left, numbering.right, numbering.made
        finished = np.arange(len(numbering.ids))
        for _ in range(2):  # a character's merges are three deep at most
            finished[made] = np.maximum(made, np.maximum(finished[left], finished[right]))
        first_use = numbering.first_use()

        ids = self._reachable[self._words.sizes[self._reachable] <= 4]
        starts, symbols = self._words.bounds[ids].astype(int), numbering.symbol_of[ids]
        chars, sizes = self._words.character_at(starts)
        chosen = (sizes == self._words.sizes[ids]) & (finished[symbols] < first_use[symbols])
        return CharMap.of_dict({
            char: symbol
            for id, char, symbol in np.stack([ids, chars, symbols], 1)[chosen].tolist()
            if char < CODE_SPACE and chr(char).encode(errors="ignore") == self._words[id]
        })  # fmt: skip


class _Numbering:
    """Symbol 0 is nothing. The start symbols follow, then one for each merge in order of rank."""

    def __init__(self, starts: Array, merges: _Merges, id_count: int) -> None:
        self.ids = np.concatenate([[0], starts, merges.result])
        if len(self.ids) >= _NONE:
            raise LeftToPython(f"BPE has more than {_NONE:,} characters and merges")
        self.first_rank = 1 + len(starts)
        first = np.full(id_count + 1, _NONE)  # the extra one stands for NO_ID
        np.minimum.at(first, self.ids[1:], np.arange(1, len(self.ids)))
        self.symbol_of = np.where(first == _NONE, 0, first)
        left, right = self.symbol_of[merges.left], self.symbol_of[merges.right]
        possible = np.flatnonzero((left != 0) & (right != 0))
        self.left, self.right, self.made = (
            left[possible],
            right[possible],
            self.first_rank + possible,
        )

    def first_use(self) -> Array:
        """For each symbol, the lowest rank of a merge that takes it."""
        ranks = np.full(len(self.ids), _NONE)
        np.minimum.at(ranks, self.left, self.made)
        np.minimum.at(ranks, self.right, self.made)
        return ranks

    def table(self) -> Table:
        grid = np.full((_GRID, _GRID), _NONE, np.uint32)
        small = np.maximum(self.left, self.right) < _GRID
        grid[self.left[small], self.right[small]] = self.made[small]
        same_as = np.append(0, self.symbol_of[self.ids[1:]])
        return {
            **_kernel.build_merges((self.left << _BITS | self.right) << _BITS | self.made),
            "ids": u32(self.ids),
            "grid": grid,
            "same_as": u32([] if (same_as == np.arange(len(same_as))).all() else same_as),
        }
