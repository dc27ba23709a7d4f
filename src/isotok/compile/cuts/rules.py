"""What each step needs of the characters around a cut, and what it does to them.

A rule labels the characters that the step sees, and judges pairs of labels.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, product
from typing import Any, assert_never

import numpy as np

from isotok import unicode
from isotok.compile import steps
from isotok.compile.bpe import Bpe
from isotok.compile.charmap import CharMap, kinds, named
from isotok.compile.clusters import Clusters, cluster_dfa
from isotok.compile.cuts.matches import Matches
from isotok.compile.cuts.sides import NEVER, SAME, UNKNOWN, Side, end_of, ends, ends_of
from isotok.compile.longest_rule import LongestRule
from isotok.compile.normal_form import LEADING_JAMO, SYLLABLES, NormalForm
from isotok.compile.steps import Rewrite, Step
from isotok.compile.tables import Array, code_points

SPACE = ord(" ")
_MOST_CLASSES = 256


@dataclass(frozen=True)
class Rule:
    """The sides hold labels. Each matrix goes by left and right label, and lacks the last label,
    which stands for an unknown character."""

    left: Side
    right: Side
    safe: Array
    apart: Array | None = None  # from here on the two sides are surely in different pieces
    together: Array | None = None  # this step surely leaves them in one piece; None for always
    safe_around_space: Array | None = None  # by the left label and the one after a space
    makes_edges: bool = False  # later steps take a cut for a real edge
    unless_no_edge: bool = False  # it is also safe if the step is told that this is no edge


@dataclass(frozen=True)
class Normalized:
    """The text between the normalizer and the pre-tokenizer, where added tokens are sought."""

    left: Side
    right: Side
    notices_edge: bool  # a later step acts at the start of a stretch
    space_hides_edge: bool  # but not if the input has a space there


def rules_of(
    normalizer: Sequence[Step], pre_tokenizer: Sequence[Step], model: Bpe | None
) -> tuple[list[Rule], Normalized]:
    walk, pipeline = _Walk(), (*normalizer, *pre_tokenizer)
    # Precompiled can shift offsets to the left, which "first" would notice.
    shifts = any(isinstance(step, Clusters) for step in pipeline)
    if shifts and any(isinstance(step, steps.Prepend) and step.only_first for step in pipeline):
        walk.forbid()
    for step in normalizer:
        walk.visit(step)
    left, right = walk.sides
    hidden_by_space = []  # for each step that acts at an edge
    for step in pre_tokenizer:
        was_split = any(rule.makes_edges for rule in walk.rules)
        if isinstance(step, steps.Prepend) and not step.only_first and not was_split:
            hidden_by_space.append(step.unless_present and walk.space_is_surely(step.prefix))
        walk.visit(step)
    walk.visit_model(model)
    return walk.rules, Normalized(left, right, bool(hidden_by_space), all(hidden_by_space))


@cache
def _decomposed_ends(step: NormalForm, index: int) -> CharMap:
    return ends_of(step.decompositions, index)


class _Walk:
    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self._left = self._right = Side.untouched()
        self._space_is_intact = True

    @property
    def sides(self) -> tuple[Side, Side]:
        return self._left, self._right

    def space_is_surely(self, char: str) -> bool:
        return np.array_equal(self._right.seen_for(SPACE), code_points(char))

    def visit(self, step: Step) -> None:
        match step:
            case Rewrite():
                self._rewrite(step)
            case NormalForm():
                self._normal_form(step)
            case Clusters():
                self._clusters(step)
            case steps.Strip():  # it must stop before it reaches the cut
                self._add(named("whitespace"), np.array([[True, True], [False, False]]))
            case steps.Prepend():
                self._prepend(step)
            case steps.Replace():
                self._replace(step)
            case steps.Split():
                self._split(step)
            case steps.SpellBytes() | LongestRule():
                self.forbid()
            case _:
                assert_never(step)

    def visit_model(self, model: Bpe | None) -> None:
        """Only BPE can be cut inside a piece: Unigram's sums would round differently."""
        solid = model.solid_characters() if model else None
        if solid is None or not model or not model.joints:
            return self.forbid()
        labels, size = self._coarse_labels(solid)
        safe = np.ones((size, size), bool)
        safe[labels[model.joints.left], labels[model.joints.right]] = False
        fragile = CharMap.combined(lambda label, ok: np.where(ok, -1, label), labels, solid).values
        safe[fragile[fragile >= 0]] = safe[:, fragile[fragile >= 0]] = False
        return self._add(labels, safe)

    def forbid(self) -> None:
        """Only cuts that an earlier step has made into boundaries remain."""
        self._add(CharMap.of_dict({}), np.array([[False]]))

    def _add(self, labels: CharMap, safe: Array, **more: Any) -> None:
        left, right = (side.through(labels, len(safe)).tidy() for side in self.sides)
        self.rules.append(Rule(left, right, safe, **more))

    def _rewrite(self, step: Rewrite) -> None:
        last, first = (step.actions.then([SAME, SPACE, *ends(step.images, at)]) for at in (-1, 0))
        self._left, self._right = self._left.through(last), self._right.through(first)
        self._space_is_intact &= step.actions[SPACE] == Rewrite.KEEP

    def _normal_form(self, step: NormalForm) -> None:
        """The right side must begin with a starter that joins nothing before it."""
        attaches = CharMap.combined(np.logical_or, step.combining_class, step.combines_backward)
        firsts = self._right.through(_decomposed_ends(step, 0))
        left, right = (side.through(attaches, 2).tidy() for side in (self._left, firsts))
        self.rules.append(Rule(left, right, np.array([[True, False], [True, False]])))
        if not step.composes:
            lasts = self._left.through(_decomposed_ends(step, -1))
            self._left = lasts.unknown_where(SYLLABLES | step.combining_class)
            self._right = firsts.unknown_where(SYLLABLES)
            return
        self._left = self._left.unknown_where(step.may_change | step.combining_class)
        # What is not alike at both ends may come together again in many ways.
        first, last = _decomposed_ends(step, 0), _decomposed_ends(step, -1)
        singles = CharMap.combined(lambda a, b: np.where(a == b, a, UNKNOWN), first, last)
        bases = self._right.through(singles).unknown_where(SYLLABLES | LEADING_JAMO)
        canonical = unicode.decompositions(False)
        composites = [(ord(canonical[char][0]), char) for char in step.compositions.values()]
        self._right = bases | bases.through_pairs(composites)

    def _clusters(self, step: Clusters) -> None:
        matches = Matches(cluster_dfa())
        self._add(matches.class_of, matches.separable)
        singles = {ord(key): image for key, image in step.images.items() if len(key) == 1}
        longer = [(ord(key[0]), end_of(image, 0)) for key, image in step.images.items() if key[1:]]
        # A character that ends a cluster may be replaced with the whole of it.
        keyed = matches.class_of[np.array([ord(key[0]) for key in step.images], int)]
        left = self._left.unknown_where(matches.class_of.then(matches.may_follow(keyed)))
        self._left = left.through(ends_of(singles, -1))
        self._right = self._right.through(ends_of(singles, 0)) | self._right.through_pairs(longer)
        self._space_is_intact = False

    def _prepend(self, step: steps.Prepend) -> None:
        if step.only_first:
            return  # only the first chunk can be at offset 0
        is_prefix = CharMap.of_chars(map(ord, step.prefix) if step.unless_present else [])
        self._add(is_prefix, np.array([[False, True], [False, True]]), unless_no_edge=True)

    def _matches(self, matcher: steps.Matcher) -> Matches | None:
        matches = Matches(matcher.dfa) if matcher.dfa else None
        if matches and matches.can_be_cut and matches.count <= _MOST_CLASSES:
            return matches
        self.forbid()
        return None

    def _replace(self, step: steps.Replace) -> None:
        if not (matches := self._matches(step.matcher)):
            return
        self._add(matches.class_of, matches.separable)

        def replaced(side: Side, maybe: Array, end: int) -> Side:
            kept = matches.class_of.then(np.where(matches.surely_matched, NEVER, SAME))
            new = matches.class_of.then(np.where(maybe, end_of(step.content, end), NEVER))
            return side.through(kept) | side.through(new)

        self._left = replaced(self._left, matches.may_end, -1)
        self._right = replaced(self._right, matches.may_start, 0)
        self._space_is_intact = False

    def _split(self, step: steps.Split) -> None:
        if not (matches := self._matches(step.matcher)):
            return
        # Whether a character can be in a gap (False) or a match (True), on either side.
        left = {False: ~matches.surely_matched, True: matches.may_end}
        right = {False: ~matches.surely_matched, True: matches.may_start}
        apart, together = np.ones((2, matches.count, matches.count), bool)
        for labels in product((False, True), repeat=2):
            possible = np.outer(left[labels[0]], right[labels[1]])
            one_piece = labels in step.joins or (
                labels == (False, False) and step.drops is not False
            )
            (apart if one_piece else together)[possible] = False
        space = int(matches.class_of[SPACE])
        self._add(
            matches.class_of,
            matches.separable,
            apart=apart,
            together=together,
            safe_around_space=matches.separable_before(space) if self._space_is_intact else None,
            makes_edges=True,
        )

    def _coarse_labels(self, flag: CharMap) -> tuple[CharMap, int]:
        """ASCII, and what a space has become, each get a label. The rest go by kind and `flag`."""
        own = sorted({*range(128), *self._right.seen_for(SPACE).tolist()} - {UNKNOWN})
        labels = kinds() | flag.then([0, 4])
        return labels.overlaid(CharMap.of_dict(dict(zip(own, count(8), strict=False)))), 8 + len(
            own
        )
