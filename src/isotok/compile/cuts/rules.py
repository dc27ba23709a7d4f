"""What each step needs of the characters around a cut, and what it does to them.

A rule labels the characters that the step sees, and judges pairs of labels.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import assert_never

import numpy as np

from isotok import unicode
from isotok.compile import steps
from isotok.compile.bpe import Bpe
from isotok.compile.clusters import Clusters, cluster_dfa
from isotok.compile.cuts.matches import Matches
from isotok.compile.cuts.sides import UNKNOWN, Side, end_of
from isotok.compile.steps import Rewrite, Step
from isotok.compile.tables import WHITESPACE, WORD, Array, code_points, kinds
from isotok.unicode.charset import CODE_SPACE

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


def rules_of(pipeline: Sequence[Step], model: Bpe | None) -> list[Rule]:
    walk = _Walk()
    # Precompiled can shift offsets to the left, which "first" would notice.
    shifts = any(isinstance(step, Clusters) for step in pipeline)
    if shifts and any(isinstance(step, steps.Prepend) and step.only_first for step in pipeline):
        walk.forbid()
    for step in pipeline:
        walk.visit(step)
    walk.visit_model(model)
    return walk.rules


class _Walk:
    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self._left = self._right = Side.untouched()
        self._space_is_intact = True

    def visit(self, step: Step) -> None:
        match step:
            case Rewrite():
                self._rewrite(step)
            case steps.NormalForm():
                self._normal_form(step)
            case Clusters():
                self._clusters(step)
            case steps.Strip():  # it must stop before it reaches the cut
                self._add(kinds() & WHITESPACE, np.array([[True, True], [False, False]]))
            case steps.Prepend():
                self._prepend(step)
            case steps.Replace():
                self._replace(step)
            case steps.Split():
                self._split(step)
            case steps.AddedTokens():
                self._added_tokens(step)
            case steps.SpellBytes():
                self.forbid()
            case _:
                assert_never(step)

    def visit_model(self, model: Bpe | None) -> None:
        """Only BPE can be cut inside a piece: Unigram's sums would round differently."""
        solid = model.solid_characters() if model else None
        if solid is None or not model or not model.joints:
            return self.forbid()
        labels, count = self._coarse_labels(solid)
        safe = np.ones((count, count), bool)
        safe[labels[model.joints.left], labels[model.joints.right]] = False
        fragile = np.unique(labels[~solid])
        safe[fragile] = safe[:, fragile] = False
        return self._add(labels, safe)

    def forbid(self) -> None:
        """Only cuts that an earlier step has made into boundaries remain."""
        self._add(np.zeros(1, int), np.array([[False]]))

    def _add(self, labels: Array, safe: Array, **more: Array | bool | None) -> None:
        left, right = (s.becoming(s.look_up(labels, len(safe))) for s in (self._left, self._right))
        self.rules.append(Rule(left, right, safe, **more))  # type: ignore[arg-type]

    def _rewrite(self, step: Rewrite) -> None:
        def through(side: Side, end: int) -> Side:
            actions = side.look_up(step.actions, Rewrite.KEEP)
            ends = np.array([UNKNOWN, SPACE, *(end_of(image, end) for image in step.images)])
            return side.becoming(np.where(actions == Rewrite.KEEP, side.seen, ends[actions]))

        self._left, self._right = through(self._left, -1), through(self._right, 0)
        self._space_is_intact &= step.actions[SPACE] == Rewrite.KEEP

    def _normal_form(self, step: steps.NormalForm) -> None:
        """The right side must begin with a starter that joins nothing before it."""
        firsts = {char: ord(parts[0]) for char, parts in step.decompositions.items()}
        attaches = (step.combining_class != 0) | step.combines_backward
        attaches[list(firsts)] = attaches[list(firsts.values())]
        self._add(attaches, np.array([[True, False], [True, False]]))

        ambiguous = np.zeros(CODE_SPACE, bool)
        ambiguous[steps.SYLLABLES] = True
        if not step.composes:
            lasts = {char: ord(parts[-1]) for char, parts in step.decompositions.items()}
            self._left = self._left.mapped(lasts).unknown_where(
                ambiguous | (step.combining_class != 0)
            )
            self._right = self._right.mapped(firsts).unknown_where(ambiguous)
            return
        self._left = self._left.unknown_where(step.may_change | (step.combining_class != 0))
        ambiguous[steps.JAMO_LEADS] = True
        singles = {c: ord(s) if len(s) == 1 else UNKNOWN for c, s in step.decompositions.items()}
        canonical = unicode.decompositions(False)
        composites = [(ord(canonical[char][0]), char) for char in unicode.compositions().values()]
        bases = self._right.mapped(singles).unknown_where(ambiguous)
        self._right = bases | bases.through(composites)

    def _clusters(self, step: Clusters) -> None:
        matches = Matches(cluster_dfa())
        self._add(matches.class_of, matches.separable)
        singles = {ord(key): image for key, image in step.images.items() if len(key) == 1}
        longer = [(ord(key[0]), end_of(image, 0)) for key, image in step.images.items() if key[1:]]
        # A character that ends a cluster may go with the whole of it.
        keyed = matches.class_of[[ord(key[0]) for key in step.images]]
        left = self._left.unknown_where(matches.may_follow(np.unique(keyed))[matches.class_of])
        self._left = left.mapped({char: end_of(image, -1) for char, image in singles.items()})
        firsts = {char: end_of(image, 0) for char, image in singles.items()}
        self._right = self._right.mapped(firsts) | self._right.through(longer)
        self._space_is_intact = False

    def _prepend(self, step: steps.Prepend) -> None:
        if step.only_first:
            return  # only the first chunk can be at offset 0
        is_prefix = np.zeros(CODE_SPACE, bool)
        is_prefix[code_points(step.prefix)] = step.unless_present
        safe = np.array([[False, True], [False, True]])
        self._add(is_prefix, safe, unless_no_edge=True)

    def _matches(self, matcher: steps.Matcher) -> Matches | None:
        matches = Matches(matcher.dfa) if matcher.dfa else None
        if matches and matches.can_be_cut and matches.count <= _MOST_CLASSES:
            return matches
        self.forbid()
        return None

    def _replace(self, step: steps.Replace) -> None:
        if not (matches := self._matches(step.matcher)):
            return
        classes = matches.class_of
        self._add(classes, matches.separable)
        surely = matches.surely_matched[classes]
        self._left = self._left.replaced(surely, matches.may_end[classes], end_of(step.content, -1))
        self._right = self._right.replaced(
            surely, matches.may_start[classes], end_of(step.content, 0)
        )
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
        space = matches.class_of[SPACE]
        self._add(
            matches.class_of,
            matches.separable,
            apart=apart,
            together=together,
            safe_around_space=matches.separable_before(space) if self._space_is_intact else None,
            makes_edges=True,
        )

    def _added_tokens(self, step: steps.AddedTokens) -> None:
        occurs = np.zeros(CODE_SPACE, bool)
        occurs[code_points("".join(step.tokens))] = True
        labels, count = self._coarse_labels(occurs)
        kind = np.zeros(count, np.uint8)
        kind[labels] = kinds()
        blank, word = kind & WHITESPACE != 0, kind & WORD != 0
        safe, together = np.ones((2, count, count), bool)
        for text, token in step.tokens.items():
            spelled = labels[code_points(text)].tolist()
            first, last = spelled[0], spelled[-1]
            for pair in pairwise(spelled):
                safe[pair] = False
            together[:, first] = together[last] = False
            if token.single_word:
                safe[word, first] = safe[last, word] = False
            if token.lstrip:
                safe[blank, first] = safe[np.ix_(blank, blank)] = together[:, blank] = False
            if token.rstrip:
                safe[last, blank] = safe[np.ix_(blank, blank)] = together[blank] = False
        self._add(labels, safe, together=together)

    def _coarse_labels(self, flag: Array) -> tuple[Array, int]:
        """ASCII, and what a space has become, each get a label. The rest go by kind and `flag`."""
        spaces = self._right.seen[(self._right.raw == SPACE) & (self._right.seen != UNKNOWN)]
        own = np.union1d(np.arange(128), spaces)
        labels = len(own) + (kinds() | flag.view(np.uint8) << 2).astype(np.int16)
        labels[own] = np.arange(len(own))
        return labels, len(own) + 8
